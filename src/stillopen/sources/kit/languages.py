"""Reads a board that has a separate listing for each language.

Such a vendor answers a language that the board does not use with an empty listing. A job may be
listed in one language only, so every language must be read before its absence means anything.
"""

from collections.abc import Callable, Sequence
from functools import partial

from stillopen.model.boards import Board, Reading
from stillopen.model.http import Fetch, Request
from stillopen.model.jobs import Posting
from stillopen.sources.kit.fields import Row
from stillopen.sources.kit.listings import Paginator
from stillopen.sources.kit.paged_json import PagedJson

_MAX_LANGUAGES = 40


async def read_languages(
    fetch: Fetch,
    board: Board,
    pages: PagedJson,
    own: str,
    stated: Sequence[str],
    request_at: Callable[[str, int], Request],
    to_posting: Callable[[str, str, Row], Posting | None],
) -> Reading:
    """`own` is the language in the board's address, and `stated` are those that the vendor names.

    If it names none, the `languages` in the board's memo stand in. They are the ones that it last
    named, or else the one that had jobs. Both callbacks take the language first.
    """
    known = sorted(set(stated)) or board.memo.get("languages", "").split()
    languages = list(dict.fromkeys([own, *known]))
    paginator = Paginator(fetch)
    for language in languages[:_MAX_LANGUAGES]:
        await pages.read_into(
            paginator, partial(request_at, language), partial(to_posting, language)
        )
    if len(languages) > _MAX_LANGUAGES:
        paginator.incomplete = f"it has over {_MAX_LANGUAGES} languages"
    if not (known or len(paginator)):
        why = f"it shows no jobs in {own}, and does not say which languages it uses"
        paginator.incomplete = paginator.incomplete or why
        return paginator.reading()
    return paginator.reading({**board.memo, "languages": " ".join(known or [own])})
