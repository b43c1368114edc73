"""The vendors' recorded responses, over HTTPS, through `add`, `sweep` and `/v1/jobs`."""

import json
import re
import time

import httpx

from stillopen.sim.web import Reply, html_reply, json_reply
from tests.support.samples import SAMPLES, needs_samples

pytestmark = needs_samples

GREENHOUSE = "boards-api.greenhouse.io/v1/boards/{}/jobs"
LEVER = "api.lever.co/v0/postings/{}"
ASHBY = "api.ashbyhq.com/posting-api/job-board/{}"

# Each case has the URL to add, its listing's URL, the recording, the job count and the first job.
BOARDS = [
    (
        "job-boards.greenhouse.io/safariai",
        GREENHOUSE.format("safariai"),
        "greenhouse/list_plain.json",
        7,
        "5019966007",
        "GTM and Business Operations Lead",
        "Miami",
    ),
    (
        "boards.greenhouse.io/amplitude",
        GREENHOUSE.format("amplitude"),
        "greenhouse/list_content.json",
        2,
        "8636903002",
        "Customer Data Scientist - Experimentation",
        "London, UK",
    ),
    (
        "jobs.lever.co/leverdemo",
        LEVER.format("leverdemo"),
        "lever/list_leverdemo.json",
        3,
        "33538a2f-d27d-4a96-8f05-fa4b0e4d940e",
        "AbelsonTaylor Writer",
        "Arlington, TX",
    ),
    (
        "jobs.lever.co/idealistconsulting",
        LEVER.format("idealistconsulting"),
        "lever/list_idealist.json",
        2,
        "a24ec4e5-5caa-473d-abd4-b71f09a8167b",
        "(1099 Contract) Nonprofit Salesforce Consultant: Enterprise Project Manager",
        "Chicago, IL",
    ),
    (
        "jobs.ashbyhq.com/browserbase",
        ASHBY.format("browserbase"),
        "ashby/list_browserbase.json",
        5,
        "7724fbe3-6a27-4418-9705-2dcc40751a16",
        "Software Engineer (Agent Platform)",
        "San Francisco",
    ),
    (
        "jobs.ashbyhq.com/weaviate",
        ASHBY.format("weaviate"),
        "ashby/list_weaviate_nulls.json",
        4,
        "9f1dc66e-6c7a-4e3c-97ac-76910b8df08f",
        "Developer Marketing Manager",
        "Europe",
    ),
    (
        "jobs.ashbyhq.com/HighlightTA",
        ASHBY.format("HighlightTA"),
        "ashby/list_highlightta.json",
        2,
        "90fb3621-899e-4b59-925d-25080ec91e18",
        "Senior Technical Recruiter",
        "Canada",
    ),
    (
        "bunq.recruitee.com",
        "bunq.recruitee.com/api/offers/",
        "recruitee/offers_bunq.json",
        4,
        "2675345",
        "Fraud Ops Expert",
        "Sofia, Sofia (stolitsa), Bulgaria",
    ),
    (
        "aikidosecurity.recruitee.com",
        "aikidosecurity.recruitee.com/api/offers/",
        "recruitee/offers_aikido.json",
        3,
        "2707521",
        "Customer Success Engineer Tel Aviv",
        "Remote job",
    ),
    (
        "trial.jobs.personio.de",
        "trial.jobs.personio.de/xml",
        "personio/feed_demo_account.xml",
        11,
        "2140231",
        "Copy of Junior Compliance and Immigrations Manager",
        "London",
    ),
    (
        "personio.jobs.personio.com",
        "personio.jobs.personio.com/xml",
        "personio/feed_no_description.xml",
        1,
        "1834171",
        "Staff Software Engineer, Data Platform",
        "Munich",
    ),
]
ONE_OF_EACH_VENDOR = [BOARDS[index] for index in (0, 2, 4, 7, 9)]


def without_first_job(body):
    if body.lstrip().startswith(b"<"):
        return re.sub(rb"<position>.*?</position>", b"", body, count=1, flags=re.DOTALL)
    listing = json.loads(body)
    del (listing if isinstance(listing, list) else listing.get("jobs") or listing["offers"])[0]
    if "meta" in listing:
        listing["meta"]["total"] -= 1
    return json.dumps(listing).encode()


def test_the_recordings_become_jobs_and_a_job_taken_out_closes(live):
    bodies = {at: (SAMPLES / file).read_bytes() for _, at, file, *_ in BOARDS}

    def answer(hit):
        if body := bodies.get(hit.host + hit.path):
            return Reply(body=body)
        if hit.host == "jobs.ashbyhq.com" and hit.path != "/robots.txt":
            data = '{"organization": {"name": "An employer"}, "posting": null}'
            return html_reply(
                f"<html><body><script>window.__appData = {data};</script></body></html>"
            )
        return (
            json_reply({"status": 404, "error": "Job not found"}, 404)
            if "greenhouse" in hit.host
            else None
        )

    for names in (
        "greenhouse.io",
        "lever.co",
        "ashbyhq.com",
        "recruitee.com",
        "personio.de personio.com",
    ):
        live.web.serve(*(f"*.{name}" for name in names.split()), handler=answer)
    live.env["STILLOPEN_CONFIRM_AFTER"] = "0.5s"
    live.run("add", *(board[0] for board in BOARDS))
    live.run("sweep")
    key = live.run("keys", "create", "test").stdout.strip()
    _, address = live.serve()

    with httpx.Client(
        base_url=address, headers={"Authorization": f"Bearer {key}"}, trust_env=False
    ) as api:

        def listed(status):
            page = api.get("/v1/jobs", params={"status": status, "limit": 200}).json()
            return {job["external_id"]: job for job in page["data"]}

        jobs = listed("live")
        counts = {board["key"]: board["live_jobs"] for board in live.rows("boards")}
        assert sorted(counts.values()) == sorted(board[3] for board in BOARDS)
        assert len(jobs) == 44
        for *_, job_id, title, location in BOARDS:
            assert jobs[job_id]["title"] == title
            assert jobs[job_id]["location"].startswith(location)
        paid = jobs[BOARDS[4][4]]
        assert (paid["salary_min"], paid["salary_max"], paid["salary_currency"]) == (
            132000,
            330000,
            "USD",
        )
        assert jobs[BOARDS[2][4]]["posted_at"] == "2019-03-21T16:33:55Z"
        assert (jobs["2675345"]["city"], jobs["2707521"]["city"]) == ("Sofia", "Tel Aviv")

        for _, at, *_ in ONE_OF_EACH_VENDOR:
            bodies[at] = without_first_job(bodies[at])
        live.run("sweep", "--all")
        assert listed("closed") == {}
        time.sleep(0.5)
        live.run("sweep")

        closed = listed("closed")
        assert closed.keys() == {board[4] for board in ONE_OF_EACH_VENDOR}
        assert listed("live").keys() == jobs.keys() - closed.keys()
        for job in closed.values():
            assert api.get(f"/v1/jobs/{job['id']}").status_code == 410
            assert api.get(f"/jobs/{job['slug']}").status_code == 410
