"""When a page needs its scripts to be run, and how far a rendering is believed. It does no I/O."""

from collections.abc import Iterable
from contextlib import suppress

from stillopen.model.errors import BadInputError
from stillopen.model.observations import Observation
from stillopen.model.rendering import Rendering
from stillopen.model.urls import join_url
from stillopen.parsing.html.document import MOUNT_POINT, Document
from stillopen.sources.careers.scope import speaks_of_jobs
from stillopen.sources.registry import SOURCES, locate
from stillopen.verdicts.page import is_shell
from stillopen.verdicts.vocabulary import LOADING

RENDER_IS_OFF = (
    'the setting `render` is off; "auto" runs scripts, with the extra `browser` and Chromium'
)

# With any other verdict, the page has shown a job, a list, a notice or a wall.
_NOTHING_SHOWN = frozenset({"needs_javascript", "no_job_seen", "redirect_to_board"})
_EMPTY_ELEMENT = ":is(div, section, main, ul, tbody)[id]:not(:has(*))"
_MAX_ELEMENTS = 200


def needs_scripts(page: Document | None, verdict: Observation) -> bool:
    """Whether the page shows nothing, and a browser is the best way to see what it would show."""
    if page is None:  # A shell that came with a 404 is not kept as a document.
        return verdict.rule == "needs_javascript"
    if verdict.rule == "embed_frame":  # The frame may be only a chat window.
        is_waiting = page.has(MOUNT_POINT)
    else:
        is_waiting = verdict.rule in _NOTHING_SHOWN and (is_shell(page) or _awaits_jobs(page))
    return is_waiting and not _embeds_a_board(page)


def _awaits_jobs(page: Document) -> bool:
    """Whether a page with text of its own keeps an empty place for jobs."""
    return page.has("script") and any(
        speaks_of_jobs(node.id or "") and (not text or LOADING.match(text.lower()))
        for node in page.tree.css(_EMPTY_ELEMENT)[:_MAX_ELEMENTS]
        for text in [node.text().strip()]
    )


def _embeds_a_board(page: Document) -> bool:
    """A vendor's own source reads such a page's jobs in far fewer requests."""
    for address in (page.url, *page.frames, *page.scripts):
        with suppress(BadInputError):
            if locate(join_url(address)):
                return True
    searches = filter(None, (source.embeds for source in SOURCES.values()))
    return any(True for search in searches for _ in search(page.response))


def doubt_about(rendering: Rendering, with_jobs: Iterable[Rendering]) -> str | None:
    """Why the rendering cannot show a job to be gone. `with_jobs` are those of its siblings."""
    if rendering.failure:
        return rendering.failure
    if not rendering.gaps or any(rendering.gaps <= sibling.gaps for sibling in with_jobs):
        return None
    gaps = ", ".join(sorted(rendering.gaps)[:3])
    return f"it was drawn without {gaps}, and no other job was seen to show without that"
