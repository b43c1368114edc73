"""Follows vendors' boards through the gate and the store, from their address to a closed job."""

import pytest
from yarl import URL

from stillopen.model.http import Request
from stillopen.model.times import HOUR
from stillopen.sim.web import Reply
from tests.sources.vendors import all_vendors

NAMES = "applicantpro careerplug coveto hireology hiringthing hrmdirect hrmos pandape"


@pytest.mark.parametrize(
    "vendor", [each for each in all_vendors() if each.name in NAMES.split()], ids=lambda v: v.name
)
def test_a_job_gets_its_description_and_one_that_leaves_the_list_closes(world, vendor):
    rows = [vendor.row, vendor.other()]

    def answer(hit):
        web = vendor.serving(*rows)
        known = {URL(url): each for url, each in (web.answers | vendor.detail).items()}
        is_list = hit.path == URL(vendor.list_url).path
        found = known.get(URL(str(hit.url)), web.otherwise if is_list else None)
        if callable(found):
            found = found(Request(str(hit.url), body=hit.body))
        return found and Reply(found.status, found.body, found.headers)

    world.web.serve(vendor.board.host, handler=answer)
    world.add(vendor.board.url)
    world.sweep()
    rows.pop()
    world.sweep_after(HOUR, HOUR)

    [live], [closed] = world.jobs("live"), world.jobs("closed")
    assert (live["external_id"], closed["external_id"]) == (vendor.job_id, "2")
    assert live["description"]
