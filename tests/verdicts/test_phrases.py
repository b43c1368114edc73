import pytest

from stillopen.model.errors import BadInputError
from stillopen.model.http import Response
from stillopen.settings import load_settings
from stillopen.verdicts.page import judge

PHRASES = ("Koht on täidetud", "we have our hire", "search (is) over.*", "採用枠が埋まりました")
ABOUT = "<p>You will run our kitchen. Requirements: three years of experience, full-time.</p>" * 4


def outcome(top="", end="", outside=""):
    body = (
        f"<html><head><title>Head Chef</title></head><body><main><h1>Head Chef</h1>{top}"
        f'<div>{ABOUT}{end}</div><a href="/apply">Apply now</a></main>{outside}</body></html>'
    )
    headers = {"content-type": "text/html; charset=utf-8"}
    page = Response(
        "https://a.example/jobs/12", 200, headers, body.encode(), closing_phrases=PHRASES
    )
    return judge(page).observation.outcome


@pytest.mark.parametrize(
    "top",
    [
        "<p>KOHT ON&nbsp;<b>TAIDETUD</b>.</p>",
        '<div class="alert">Kahjuks see koht on täidetud, aitäh!</div>',
        "<p>Good news: we have our hire.</p>",
        "<p>Search (is) over.* Thanks!</p>",
        "<p>本求人は採用枠が埋まりました。</p>",
    ],
)
def test_a_visible_phrase_about_this_job_closes_it(top):
    assert outcome(top) == "gone"


@pytest.mark.parametrize(
    "where",
    [
        {"top": "<p hidden>Koht on täidetud</p>"},
        {"top": '<script>say("Koht on täidetud")</script>'},
        {"top": "<p>Search is over now</p>"},
        {"top": "<p>Töökoht on täidetud</p>"},
        {"top": "<p>Kas koht on täidetud?</p>"},
        {"top": "<p>This job is open until we have our hire.</p>"},
        {"end": "<p>Ootame avaldusi, kuni koht on täidetud.</p>"},
        {"outside": "<footer>Koht on täidetud</footer>"},
        {"end": '<ul><li><a href="/jobs/13">Sous Chef</a><p>Koht on täidetud</p></li></ul>'},
    ],
)
def test_a_phrase_elsewhere_does_not(where):
    assert outcome(**where) == "open"


def test_a_phrase_keeps_its_commas_in_every_form(monkeypatch, tmp_path):
    wanted = ("Sorry, too late", "[Closed] for good")
    assert load_settings({"closing_phrases": list(wanted)}).closing_phrases == wanted
    array = '["Sorry, too late", "[Closed] for good"]'
    (tmp_path / "s.toml").write_text(f"closing_phrases = {array}")
    assert load_settings({}, str(tmp_path / "s.toml")).closing_phrases == wanted
    for text in ("\r\n".join(wanted), array):
        monkeypatch.setenv("STILLOPEN_CLOSING_PHRASES", text)
        assert load_settings({}).closing_phrases == wanted


@pytest.mark.parametrize("bad", [[""], ["..."], [404], '["unclosed'])
def test_a_phrase_must_be_words(bad):
    with pytest.raises(BadInputError, match="--closing-phrases"):
        load_settings({"closing_phrases": bad})
