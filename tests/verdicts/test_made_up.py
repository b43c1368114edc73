import re
from random import Random

import pytest

from stillopen.model.http import Response
from stillopen.parsing.html.document import Document
from stillopen.verdicts.made_up import answer_of, likeness, made_up_url


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("/jobs/1234-cook/", r"/jobs/9\d{3}-[a-z]{4}/"),
        ("/jobs/7", r"/jobs/9\d{5}"),
        ("/de/offene-stellen/k%C3%B6chin.html", r"/de/offene-stellen/[a-z]{6}\.html"),
        ("/job/48213/Cook/apply?utm_source=x", r"/job/9\d{4}/[A-Z][a-z]{3}/apply"),
        ("/view.php?lang=et&id=9120", r"/view\.php\?lang=et&id=8\d{3}"),
        ("/?stelle=koch", r"/\?stelle=[a-z]{4}"),
        ("/j/0b9c1c1e-5f0a-4a52-9d0e-3c2f6f1d7a10", r"/j/[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"),
    ],
)
def test_a_made_up_address_has_the_shape_of_the_real_one(path, shape):
    made_up = made_up_url(f"https://a.example{path}", Random(1)).removeprefix("https://a.example")
    assert re.fullmatch(shape, made_up)
    assert made_up != path


@pytest.mark.parametrize("path", ["/", "/app#/jobs/7"])
def test_none_is_made_up_where_the_server_sees_no_job_in_the_address(path):
    assert made_up_url(f"https://a.example{path}", Random(1)) is None


def answer(path, content):
    body = f"<html><body><main>{content}</main></body></html>".encode()
    headers = {"content-type": "text/html; charset=utf-8"}
    return answer_of(Document(Response(f"https://a.example/j/{path}", 200, headers, body)))


@pytest.mark.parametrize(
    ("of_job", "made_up", "alike"),
    [
        ("<p>お探しの求人1234は見当たらず</p>", "<p>お探しの求人9876は見当たらず</p>", True),
        ("<p>ただいま混み合っております</p>", "<p>お探しの求人は見当たらず</p>", False),
        (
            "<h1>Oih</h1><p>Pole siin.</p><p>Tule suvel meile külla!</p>",
            "<h1>Oih</h1><p>Pole siin.</p><p>Loe uut ajakirja.</p>",
            True,
        ),
        # The site ignores the address, and shows the job in a form that we do not recognise.
        ("<h1>Cook</h1><p>Tule kööki.</p>", "<h1>Cook</h1><p>Tule kööki.</p>", False),
        (
            "<h1>Kohad</h1><p>Tule meile.</p><ul>" + "<li>Valmistad hommikusööki</li>" * 12,
            "<h1>Kohad</h1><p>Tule meile.</p>",
            False,
        ),
    ],
)
def test_answers_are_alike_only_if_their_message_is(of_job, made_up, alike):
    live = answer("1235-baker", "<h1>Baker</h1>")
    found = likeness(answer("1234-cook", of_job), answer("9876-qzvx", made_up), live, "Cook")
    assert (found is not None) == alike
