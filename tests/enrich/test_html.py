import pytest

from stillopen.enrich.html import plain_text, sanitise


@pytest.mark.parametrize(
    ("markup", "safe"),
    [
        (
            '<p style="x" title="y" onclick="z">Hi<script>x</script><style>y</style></p>',
            "<p>Hi</p>",
        ),
        ('<img src="https://t.example/pixel"><form><input>Hi</form>', "Hi"),
        ('<a href="/relative">Hi</a>', '<a rel="nofollow noopener noreferrer">Hi</a>'),
    ],
)
def test_only_plain_structure_survives(markup, safe):
    assert sanitise(markup) == safe


def test_text_keeps_paragraphs_and_bullets():
    markup = """<h2>R&amp;D</h2><p>One <b>bo</b>ld&nbsp;word<br>1 &lt; 2</p>
    <ul> <li><p>First</p></li> <li><a href="https://a.example/?a>b">Second</a></li></ul>End"""
    assert plain_text(sanitise(markup)) == "R&D\n\nOne bold word\n1 < 2\n\n- First\n- Second\n\nEnd"


def test_endless_nesting_keeps_its_text():
    assert plain_text(sanitise("<div><b>" * 20_000 + "Hello")) == "Hello"
