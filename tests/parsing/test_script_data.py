"""Each framework's way of embedding data gives the same plain record."""

import html
import json
import re
from urllib.parse import quote

import pytest

from stillopen.parsing.script_data import all_script_data, script_data, walk

JOB = {"id": 7, "title": 'Köchin "à la carte"', "pay": "$5", "place": {"city": "Bern"}}
JSON = json.dumps({"job": JOB})
NOTHING = re.compile("(?!)")


def flight(stream, size=1000):
    chunks = (json.dumps([1, stream[at : at + size]]) for at in range(0, len(stream), size))
    return "".join(f"<script>self.__next_f.push({chunk})</script>" for chunk in chunks)


def nuxt(entries):
    return f'<script type="application/json" id="__NUXT_DATA__">{json.dumps(entries)}</script>'


def script(source):
    return f"<script>{source}</script>"


def records(page):
    return [record for _, record in walk(all_script_data(page, bool), NOTHING)]


TITLE = JOB["title"]
ROUTER = [{"_1": 2}, "job", {"_3": 4, "_5": 6, "_7": 8, "_9": 10}, "id", 7, "title", TITLE]
ROUTER += ["pay", "$5", "place", {"_11": 12}, "city", "Bern"]
APOLLO = {"ROOT_QUERY": {"job": {"__ref": "Job:7"}}, "City:1": {"city": "Bern"}}
APOLLO["Job:7"] = JOB | {"place": {"__ref": "City:1"}}
FORMS = {
    "next": f'<script id="__NEXT_DATA__" type="application/json">{JSON}</script>',
    "flight": flight(
        f'1:I[5,[],""]\n:HL["/a.css"]\n2:T{len(TITLE.encode()):x},{TITLE}'
        '3:["$","p",null,{"at":{"city":"Bern"}}]\n0:["$","$L1",null,{"job":"$@4"}]\n'
        '4:{"id":7,"title":"$2","pay":"$$5","place":"$3:props:at"}\n',
        size=7,
    ),
    "nuxt 3": nuxt(
        [
            *(["ShallowReactive", 1], {"job": 2}, {"id": 3, "title": 4, "pay": 5, "place": 6}),
            *(7, TITLE, "$5", ["Ref", 7], {"city": 8}, "Bern"),
        ]
    ),
    "nuxt 2": script(
        "window.__NUXT__=(function(a,b,c,d){c.city=b;return {data:[{job:{id:a,"
        'title:"K\\xf6chin \\"à la carte\\"",pay:"$5",place:c}}],b:d}}(7,"Bern",{},void 0));'
    ),
    "literal": script(
        "var x = 1; window['__INITIAL_STATE__'] = {job: {id: 7, /* } */ pay: '$5', // it's\n"
        "title: 'Köchin \"à la carte\"', place: {city: `Bern`},}, ok: !0}; start({})"
    ),
    "JSON.parse": script(f"window.__STATE__ = JSON.parse({json.dumps(JSON)});"),
    "encoded": script(f"window.__STATE__ = JSON.parse(decodeURIComponent('{quote(JSON)}'))"),
    "apollo": script(f"window.__APOLLO_STATE__={json.dumps(APOLLO)}"),
    "remix": script(f'window.__remixContext = {{"state":{{"loaderData":{JSON}}}}};'),
    "react router": script(
        f"window.__reactRouterContext.streamController.enqueue({json.dumps(json.dumps(ROUTER))});"
    ),
    "inertia": f'<div id="app" data-page="{html.escape(JSON)}"></div>',
    "angular": '<script id="app-state" type="application/json">{}</script>'.format(
        JSON.replace('"', "&q;")
    ),
    "sveltekit": script(f"kit.start(app, element, {{node_ids: [0], data: [null, {JSON}]}});"),
    "sveltekit fetch": '<script type="application/json" data-sveltekit-fetched>'
    + json.dumps({"status": 200, "body": JSON})
    + "</script>",
    "code": f'<code id="data" hidden>{html.escape(JSON)}</code>',
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_record(form):
    assert JOB in records(FORMS[form])


@pytest.mark.parametrize("form", FORMS)
def test_a_page_that_is_cut_off_never_gives_part_of_the_record(form):
    page = FORMS[form]
    for end in range(len(page)):
        assert all(one == JOB for one in records(page[:end]) if one.get("id") == 7)


def test_data_is_found_by_its_whole_name_and_not_in_a_comment():
    page = "<!-- <script>data = [1]</script> -->" + script("metadata = [2]; window.data = [3]")
    assert script_data(page.encode(), "data") == [3]
    assert script_data(page.encode(), "other") is None


def test_a_script_that_is_not_relevant_is_not_parsed():
    page = script("one = [1]") + script("two = [2]")
    assert all_script_data(page, lambda source: "two" in source) == [[2]]


def test_an_object_that_contains_itself_is_walked_once():
    [record] = records(nuxt([{"self": 0, "loop": 1, "lost": 99}, ["Ref", 1]]))
    assert record["self"] is record
    assert record["loop"] is record["lost"] is None
    assert records(flight('0:{"a":"$1","b":"$0:b"}\n1:"$1"\n')) == [{"a": None, "b": None}]


def test_repeated_references_are_not_multiplied():
    doubling = [{"a": at + 1, "b": at + 1} for at in range(5000)]
    assert len(records(nuxt(doubling))) == 5000


@pytest.mark.parametrize(
    "page",
    [
        script("data = " + "[" * 50_000 + "]" * 50_000),
        script("data = {a:" * 5000),
        script('data = {a:"\0\ud800"}'),
        script("window.__NUXT__=(function(a){a[999999999]=1;return alert(a)}([]))"),
        flight("0:" + "[" * 50_000 + "\n"),
        flight("1:Tffffffff,short"),
        nuxt({"not": "flat"}),
    ],
    ids=range(7),
)
def test_hostile_data_gives_nothing(page):
    assert records(page) == []
