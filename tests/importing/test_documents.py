"""Lists of jobs in Markdown and HTML, in the shapes that people publish."""

import pytest

from stillopen.cli.following import urls_and_paths
from stillopen.model.errors import BadInputError
from stillopen.service.importing.rows import read_links
from stillopen.service.importing.unused_columns import UNUSED_BY_TRACK, UnusedColumns

LEVER = "https://jobs.lever.co/acme/0a1b2c3d-1111-2222-3333-444455556666"
GREENHOUSE = "https://job-boards.greenhouse.io/acme/jobs/4012345"
OWN = "https://globex.example/careers/1001-nurse"
ODD = "https://initech.example/p?x=7&y=_a_"
HOME = "https://acme.example"
AGGREGATOR = "https://simplify.jobs/p/77aa"


def button(url, alt="Apply"):
    return f'<a href="{url}"><img src="https://img.example/a.png" alt="{alt}" width="50"></a>'


@pytest.fixture
def read(tmp_path):
    def rows(text, name="README.md", wanted="job", notes=None, encoding="utf-8"):
        (path := tmp_path / name).write_bytes(text.encode(encoding))
        found = read_links(str(path), wanted=wanted, notify=([] if notes is None else notes).append)
        return [(row.number, row.url, row.company, row.title) for row in found]

    return rows


TWO_BUTTONS = button(AGGREGATOR, "Simplify") + button(LEVER)
README = f"""# Jobs [![Stars](https://img.shields.io/stars.svg)](https://github.com/a/b)

We list roles such as [this one]({GREENHOUSE}9). Please read [the guide](./GUIDE.md).

- [Software](#software)
- [New grads](https://github.com/a/new-grad-jobs-2027)

## Software
<!-- | Old | Row | {button(LEVER + "0")} | -->

| Company | Role | Location | Application | Age |
|---|---|---|:-:|---|
| **[Acme]({HOME})** 🔥 | Welder 🛂 | Oslo<br>Bergen | {TWO_BUTTONS} | 1d |
| ↳ | Fitter | Nights | Oslo | {button(GREENHOUSE)} | 2d |
| [Hooli](https://hooli.example/about) | Cook | Oslo | 🔒 | 3d |
| ↳ | Baker | Oslo | [🔗]({OWN}) | 3d |
| ~~Umbrella~~ | ~~Chemist~~ | Oslo | [Apply]({OWN}2) | 4d |
| [Wayne](https://simplify.jobs/c/Wayne) | Driver | Oslo | | 4d |

| Initech | Analyst | Oslo | [![Apply](https://img.shields.io/badge/Apply-blue)]({ODD}) | 5d |

## Hardware

<table>
<tr><th>Company</th><th>Position</th><th></th></tr>

    <tr>
    <td rowspan="2"><a href="{HOME}">Acme &amp; Sons</a></td>
    <td><a href="{OWN}3">Millwright</a></td><td>{button(AGGREGATOR)}</td>
    </tr>
<tr><td>Nurse</td><td>{button(AGGREGATOR + "b")}</td></tr>
</table>

## Resources

- [Practice](https://practice.example/)
- [How to get a job in 2027](https://blog.example/how-to-get-a-job)
"""
README_ROWS = [
    (13, LEVER, "Acme", "Welder"),
    (14, GREENHOUSE, "Acme", "Fitter"),
    (16, OWN, "Hooli", "Baker"),
    (20, ODD, "Initech", "Analyst"),
    (27, OWN + "3", "Acme & Sons", "Millwright"),
    (31, AGGREGATOR + "b", "Acme & Sons", "Nurse"),
]


@pytest.mark.parametrize(
    ("name", "newline", "encoding"),
    [("README.md", "\n", "utf-8"), ("a.txt", "\r\n", "utf-8-sig"), ("list", "\r\n", "utf-16")],
)
def test_a_readme_gives_each_open_row_its_job_line_company_and_title(read, name, newline, encoding):
    notes = []
    assert read(README.replace("\n", newline), name, "job", notes, encoding) == README_ROWS
    assert "skipped 2 closed rows" in notes[0]


@pytest.mark.parametrize(
    ("entry", "company", "title"),
    [
        (f"- [Data Analyst]({OWN}) at Globex (Oslo)", "Globex", "Data Analyst"),
        (f"* **Globex** - [Data Analyst]({OWN}) - Oslo", "Globex", "Data Analyst"),
        (f"1. [Globex]({HOME}) — Data Analyst — [Apply]({OWN})", "Globex", "Data Analyst"),
        (f"- [ ] Globex: Data Analyst | {OWN}", "Globex", "Data Analyst"),
        (f"- Data Analyst\n  - Apply: <{OWN}>", None, "Data Analyst"),
        (f"### [Data Analyst]({OWN})", None, "Data Analyst"),
        (f"### Data Analyst\nOslo\n[Apply here][a]\n\n[a]: {OWN}", None, "Data Analyst"),
        (f"```\n{OWN}\n```", None, None),
    ],
)
def test_an_entry_outside_a_table_is_split_into_company_and_title(read, entry, company, title):
    assert [row[1:] for row in read(entry)] == [(OWN, company, title)]


def test_a_cell_may_hold_several_jobs_of_which_some_are_closed(read):
    roles = f"[Welder]({LEVER}), Cook (🔒), [Nurse]({OWN})<br>~~[Clerk]({OWN}2)~~"
    roles += f"<br>🔒 [Baker]({OWN}3)"
    rows = read(f"Name | Roles\n-|-\n[Acme]({HOME}/careers) | {roles}\n")
    assert [row[1] for row in rows] == [LEVER, OWN]


def test_add_takes_the_careers_link_and_keeps_the_home_page_as_the_website(read, tmp_path):
    text = f"""
- [Acme]({HOME}) - [Careers](https://jobs.lever.co/acme) - [X](https://x.com/acme)
- [Globex](https://globex.example/jobs) | Oslo | We pair on a [kata](https://kata.example/a).
- [Initech](https://initech.example)

## See also
- [Practice](https://practice.example/)
"""
    assert [row[1:3] for row in read(text, wanted="careers")] == [
        ("https://jobs.lever.co/acme", "Acme"),
        ("https://globex.example/jobs", "Globex"),
        ("https://initech.example", "Initech"),
    ]
    assert next(read_links(str(tmp_path / "README.md"), wanted="careers")).website == HOME


def test_a_saved_page_gives_its_cards_and_not_its_menus(read):
    page = """<!doctype html><base href="https://globex.example/careers/">
<nav><a href="/careers/open-roles-2027">Jobs</a></nav><script>"https://a.example/jobs/123"</script>
<div><h3>Data Analyst</h3><p>Oslo</p>
<a href="1001-analyst">Apply now</a></div>
<a href="1002-nurse"><div>Night Nurse</div></a>
<p><a href="mailto:a@globex.example">Mail</a></p><p><a href="/privacy">Privacy</a></p>"""
    assert read(page, "export.xls") == [
        (4, "https://globex.example/careers/1001-analyst", None, "Data Analyst"),
        (5, "https://globex.example/careers/1002-nurse", None, "Night Nurse"),
    ]


def test_a_plain_list_is_read_whatever_its_name_and_addresses(read):
    assert [row[:2] for row in read(f"# Mine\n{ODD}\nacme.example\n")] == [
        (2, ODD),
        (3, "acme.example"),
    ]


@pytest.mark.parametrize("name", ["jobs.csv", "jobs"])
def test_markup_in_a_cell_does_not_make_a_sheet_a_document(read, name):
    sheet = f'url,advert\n{ODD},"See [this]({OWN}) and <a href=""{LEVER}"">that</a>"\n'
    assert read(sheet, name) == [(2, ODD, None, None)]


def test_a_document_without_links_or_with_endless_nesting_is_refused(read):
    with pytest.raises(BadInputError, match="holds no URLs"):
        read("# Notes\n\nNothing yet. See [below](#below).")
    with pytest.raises(BadInputError, match="too deeply near line 1"):
        read("<div>" * 5000, "a.html")


def test_a_list_is_named_without_from_but_a_domain_stays_a_domain(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("jobs.md", "acme.example"):
        (tmp_path / name).touch()
    files, urls = ["jobs.md", "README.md", "lost.csv"], ["rabota.md", "acme.example", "a.io/b.html"]
    assert urls_and_paths([*files, *urls], None) == (urls, files)


def urls(rows):
    return [row[1] for row in rows]


def test_beside_a_list_of_companies_other_home_pages_and_articles_are_left(read):
    text = f"""# Remote jobs [![Build](https://ci.example/a.svg)](https://ci.example/remote-jobs)
## Essays
- [Life as a developer](https://blog.example/2020/01/a-remote-job)
## Companies
### Europe
- [Acme]({HOME}/jobs) - Anvils
- [Globex](https://globex.example/team) - Makers of [Globe](https://globe.example)
- [Hooli](https://github.com/hooli/careers)
- Wayne (all offers are remote) [Open positions](https://wayne.example/careers)
### Asia
- [Initech](https://initech.example)
## Tools
- [Chat](https://chat.example)
## Job boards
### Design
- [Pixels](https://pixels.example/jobs)
"""
    assert [row[1:3] for row in read(text, wanted="careers")] == [
        (f"{HOME}/jobs", "Acme"),
        ("https://globex.example/team", "Globex"),
        ("https://github.com/hooli/careers", "Hooli"),
        ("https://wayne.example/careers", "Wayne"),
        ("https://initech.example", "Initech"),
    ]


def test_a_heading_in_any_language_makes_odd_addresses_jobs_but_not_their_details(read):
    text = f"""# 목록
## 채용
- [인턴십](https://short.example/n4e)
  - [문화 소개](https://notes.example/culture)
  - [Night Nurse]({OWN})
"""
    assert urls(read(text)) == ["https://short.example/n4e", OWN]


def test_a_mark_above_a_link_in_a_cell_of_its_own_or_as_the_heading_closes_it(read):
    text = f"""|Name|Roles|Status|
|-|-|-|
|A|🔒 **[Closed]** 🔒<br>[Cook]({OWN}1)<br>[Nurse]({OWN}2)<br>[Graduate scheme for 2027]({ODD})||
|B|[Cook]({OWN}3)|Closed|

<details><summary>Inactive roles (1)</summary>

- [Cook]({LEVER})
</details>

- [Closed Loop Engineer]({GREENHOUSE})
"""
    assert [(row[1], row[3]) for row in read(text)] == [
        (OWN + "2", "Nurse"),
        (ODD, "Graduate scheme for 2027"),
        (GREENHOUSE, "Closed Loop Engineer"),
    ]


def test_a_name_with_a_dot_is_no_link_and_an_icon_is_the_careers_page(read):
    text = f"""|公司|Info|
|-|-|
|Acme.io|{HOME}|
|[Globex](https://globex.example) [🚀](https://globex.example/#open)|Globes|
"""
    assert [row[1:3] for row in read(text, wanted="careers")] == [
        (HOME, "Acme.io"),
        ("https://globex.example/#open", "Globex"),
    ]


def test_a_heading_is_the_company_only_if_the_address_bears_it_out(read):
    text = f"### Acme <sub>2 roles</sub>\n- [Cook]({LEVER})\n\n**Globex**\n\n- [Cook]({OWN})\n"
    text += f"### Oslo\n- [Cook]({GREENHOUSE})\n"
    assert [row[2] for row in read(text)] == ["Acme", "Globex", None]


def test_a_section_that_links_its_job_twice_gives_it_once(read):
    assert urls(read(f"### [Globex]({OWN})\n\n[Apply]({OWN})\n")) == [OWN]


def test_jobs_in_sentences_are_counted_as_skipped_or_taken_if_there_are_no_others(read):
    sentence, notes = f"We are hiring [a cook]({LEVER}) at [our firm]({HOME}).\n\n", []
    assert urls(read(sentence)) == [LEVER]
    assert urls(read(f"{sentence}- [Nurse]({OWN})", notes=notes)) == [OWN]
    assert "skipped 1 line" in notes[0]


def test_add_prefers_the_home_page_to_one_advert_and_the_link_column_counts_as_used(read, tmp_path):
    text = f"""|Company|Role|Apply|
|-|-|-|
|[Globex](https://globex.example)|Nurse|[Apply]({OWN})|
|↳|Cook|[Apply]({OWN}2)|
|↳|Baker|🔒|
"""
    notes, unused = [], UnusedColumns(UNUSED_BY_TRACK)
    assert urls(read(text, wanted="careers", notes=notes)) == ["https://globex.example"] * 2
    assert "skipped 1 line" in notes[0]
    assert len(list(read_links(str(tmp_path / "README.md"), unused))) == 2
    assert unused.notes == []
