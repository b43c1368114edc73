"""The quick ways of reading a long text give what the plain ways do."""

import hashlib
import html

from hypothesis import example, given
from hypothesis import strategies as st

from stillopen.model.reposts import fingerprint_of
from stillopen.model.search_text import search_words, unspaced_runs, vocabulary
from stillopen.sources.kit.fields import escaped_markup, markup


def texts_of(*pieces):
    return st.lists(st.sampled_from(pieces)).map("".join)


@given(
    texts_of(
        *("C++", "c#", ".NET", "net", "Word", "a" * 60, "7", "™", "ẞ", "ﬁ", "Ø", "東京", "हिन्दी"),
        *" .+#_-\n\u00a0\u00ad\u0301’é\ud800",
    )
)
@example("ASP.NET. C#, c++. Zürich’s 東京都 " + "x" * 130)
def test_a_vocabulary_is_each_word_and_run_once(text):
    words, runs = vocabulary(text)
    assert sorted(words.split()) == sorted(set(search_words(text)))
    assert sorted(runs) == sorted(set(unspaced_runs(text)))


@given(texts_of(*"aZéÉßΣς’İ"))
def test_a_fingerprint_ignores_case_in_any_script(text):
    expected = hashlib.blake2b(f"\n \nx{text.casefold()}".encode(), digest_size=12)
    assert fingerprint_of("", [], f"X{text}") == expected.hexdigest()


@given(texts_of("&lt;", "&gt;", "&quot;", "&amp;", "&amp", "&copy", "&#38", "lt;", *"&;#p"))
def test_escaped_markup_is_unescaped_exactly_once(text):
    assert escaped_markup(text) == markup(html.unescape(text))
