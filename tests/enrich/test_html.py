import pytest

from stillopen.enrich.html import html_to_text, sanitise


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
    assert (
        html_to_text(sanitise(markup)) == "R&D\n\nOne bold word\n1 < 2\n\n- First\n- Second\n\nEnd"
    )


def test_endless_nesting_keeps_its_text():
    assert html_to_text(sanitise("<div><b>" * 20_000 + "Hello")) == "Hello"


@pytest.mark.parametrize(
    "markup",
    [
        "<div>" * 20_000 + "</x>" * 20_000,
        "<p>" + "".join(f"<b x={number}>" for number in range(1500)) + "<p>x" * 5000,
        f'<li><div><a href="https://a.example/{"x" * 100_000}">' + "<li>x</li>" * 9000,
        f'<p><a href="https://a.example/{"x" * 25_000}">' + "<p>x" * 390,
    ],
    ids=["false closers", "reopened formatting", "copied link", "copied link in a short text"],
)
def test_markup_that_makes_a_parser_repeat_itself_stays_small(markup):
    assert len(sanitise(markup)) < 500_000


def test_a_long_advert_reads_the_same_as_a_short_one():
    piece = """<P class="a>b">1 < 2 <A HREF='https://a.example/?a=1&amp;b'>R&amp;D</A><!-- <p> -->
    <ul><li>One<li><span><b>Two</b></span></ul><script>"<p>"</script><img src=x onerror=y>"""
    long, short = sanitise(piece * 100), sanitise(piece)
    assert html_to_text(long) == html_to_text(short * 100)
    assert long.count('<a href="https://a.example/?a=1&amp;b" rel=') == 100
