"""A site whose pages are shells is read, and loses a job, through the data that they embed."""

from stillopen.model.times import HOUR
from stillopen.sim.web import html_reply
from tests.verdicts.pages import DUTIES, data_shell


def test_an_embedded_list_is_followed_and_a_status_closes_its_job(world):
    jobs = {
        f"/careers/{number}": {"id": number, "title": title, "description": DUTIES}
        for number, title in ((101, "Baker"), (102, "Cook"), (103, "Porter"))
    }

    def answer(hit):
        if hit.path == "/careers":
            return html_reply(data_shell(jobs=list(jobs.values())))
        return html_reply(data_shell(job=jobs[hit.path])) if hit.path in jobs else None

    world.web.serve("acme.example", handler=answer)
    world.add("https://acme.example/careers")
    world.sweep()
    assert world.titles() == ["Baker", "Cook", "Porter"]

    jobs["/careers/102"]["status"] = "filled"
    world.sweep_after(HOUR, HOUR, HOUR)
    assert world.titles() == ["Baker", "Porter"]
    assert world.job("Cook")["closed_reason"] == "employer_closed"
