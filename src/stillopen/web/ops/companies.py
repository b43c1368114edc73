"""The forms that give an employer tags and a logo, and that merge two."""

from itertools import islice

from fastapi import Response

from stillopen.model.errors import BadInputError
from stillopen.service import employers
from stillopen.web.dependencies import State
from stillopen.web.ops import tasks
from stillopen.web.ops.employers import LIST, storable_id
from stillopen.web.ops.forms import Form, operator_router
from stillopen.web.ops.page import show, show_missing
from stillopen.web.ops.tasks import Done
from stillopen.web.ops.views import Query
from stillopen.web.rendering import GET_OR_HEAD

router = operator_router()

_MAX_CANDIDATES = 25


@router.post("/employers/{board_id:int}/labels")
def set_labels(state: State, form: Form, board_id: int) -> Response:
    changes = employers.Changes(tags=form.text("tags"), logo=form.text("logo"))

    def work() -> Done:
        if employers.label_board(
            state.db, storable_id(board_id), changes, state.clock, by=form.who
        ):
            return Done("Saved the tags and the logo.")
        return Done("It has those already.", tone="info")

    return tasks.change(state, form, "Updating the jobs", work, f"{LIST}/{board_id}")


@router.api_route("/companies/{slug}/merge", methods=GET_OR_HEAD)
def choose_other(state: State, params: Query, slug: str) -> Response:
    try:
        with state.db.reading() as conn:
            employer = employers.find(conn, slug)
    except BadInputError:
        return show_missing(state, params, "No such employer", "No employer has that slug.")
    words = params.text("q") or employer["name"].split()[0]
    others = (e for e in employers.all_employers(state.db, words) if e["id"] != employer["id"])
    found = list(islice(others, _MAX_CANDIDATES + 1))
    values = {"found": found[:_MAX_CANDIDATES], "has_more": len(found) > _MAX_CANDIDATES}
    return show(state, params, "merge", employer=employer, words=words, **values)


@router.post("/companies/{slug}/merge")
def merge(state: State, form: Form, slug: str) -> Response:
    into = form.text("into")

    def work() -> Done:
        kept = employers.merge(state.db, slug, into, state.clock, by=form.who)
        return Done(f"They are one employer now, {kept['name']}. Both addresses lead to it.")

    return tasks.change(state, form, "Merging the employers", work, LIST)
