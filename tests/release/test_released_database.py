"""A database that release 0110c68 wrote opens whole: on SQLite, and restored into PostgreSQL."""

import json
import sys
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from stillopen.store import reindexing
from tests.release.installation import command, handed_out, upgraded, write_released_database

pytestmark = pytest.mark.engines("sqlite", "postgres")

HOUR = 3600
RELEASE = handed_out()


@pytest.fixture
def installation(engine, location, tmp_path):
    if engine == "sqlite":
        write_released_database(location)
    else:
        command("restore", write_released_database(tmp_path / "released.db"), "--db", location)
    with upgraded(location) as installation:
        yield installation
        installation.assert_consistent()


@pytest.fixture
def api(installation):
    with installation.client(RELEASE["keys"]["read"]) as client:
        yield client


def data(api, path):
    return api.get(path).raise_for_status().json()["data"]


def cut_to(old_rows, rows):
    """Leaves out the fields that were added since the release."""
    return [{name: row[name] for name in old_rows[0]} for row in rows]


def test_it_has_the_same_jobs_holds_and_keys_and_old_cursors_continue(installation, api):
    jobs = data(api, "/v1/jobs?status=any&include_description=true")
    assert cut_to(RELEASE["jobs"], jobs) == RELEASE["jobs"]
    assert installation.titles("closed") == ["Beekeeper", "Cook", "Taster"]
    assert [job["title"] for job in data(api, "/v1/jobs?q=lodz")] == ["Piekarz"]
    for job in RELEASE["jobs"]:
        assert api.get(f"/v1/jobs/{job['slug']}/checks").status_code == 200

    boards = installation.boards()
    assert cut_to(RELEASE["boards"], boards) == RELEASE["boards"]
    assert [board["hold"] for board in boards if board["held_jobs"]] == ["collapse"]

    def status(key):
        headers = {"Authorization": f"Bearer {RELEASE['keys'][key]}"}
        return api.post(f"/v1/jobs/{jobs[0]['id']}/recheck", headers=headers).status_code

    for path, ids in RELEASE["next_pages"].items():
        assert [row.get("job", row)["id"] for row in data(api, path)] == ids, path
    changes = data(api, "/v1/changes?since=2020-01-01")
    assert [f"{row['change']} {row['job']['id']}" for row in changes] == RELEASE["changes"]
    assert [status(key) for key in ("admin", "read", "revoked")] == [202, 403, 401]


def test_the_webhook_gets_what_it_is_owed_once_and_signed_with_its_old_secret(installation):
    for _ in range(2):
        installation.command("webhooks", "deliver")
    messages = []
    for hit in installation.employers.receiver.log:
        # The library's `verify` would refuse the simulated time.
        sent_at = datetime.fromtimestamp(int(hit.headers["webhook-timestamp"]), UTC)
        signer = Webhook(RELEASE["webhook_secret"])
        signature = signer.sign(hit.headers["webhook-id"], sent_at, hit.body.decode())
        assert hit.headers["webhook-signature"] == signature
        messages.append(json.loads(hit.body)["data"])
    owed = RELEASE["changes"][RELEASE["delivered"] :]
    assert [f"{each['change']} {each['job']['id']}" for each in messages] == owed
    assert len(owed) == 4


def test_checking_goes_on_where_the_release_stopped(installation, api):
    employers = installation.employers

    def news():
        rows = data(api, f"/v1/changes?since={RELEASE['latest_cursor']}")
        # A later version may describe a job better, which is an update.
        changes = [(row["change"], row["job"]["title"]) for row in rows]
        return sorted(change for change in changes if change[0] != "updated")

    installation.sweep_after(HOUR)
    assert news() == []

    employers.site.post("Arborist")
    del employers.greenhouse.boards["acme"][0]
    installation.sweep_after(HOUR, HOUR)
    assert news() == [("created", "Arborist"), ("delisted", "Baker")]
    assert employers.lever.server.log == [], "the pause that the release began was cut short"
    assert employers.ashby.server.log == [], "a removed board was read"

    installation.sweep_after(*[6 * HOUR] * 4)
    assert news() == [("created", "Arborist"), ("delisted", "Baker"), ("delisted", "Clerk")]
    assert employers.lever.server.log and employers.tracked.server.log


def test_a_later_version_requests_no_detail_that_the_release_fetched(installation, monkeypatch):
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] == "stillopen" and "__version__" in vars(module):
            monkeypatch.setattr(module, "__version__", "99.0.0")
    workday = installation.employers.workday
    # A new job makes the listing differ, so that every row of it is compared with what is stored.
    new = workday.post("umbrella", "Surgeon")
    installation.sweep_after(HOUR, HOUR)

    assert {hit.headers["user-agent"] for hit in workday.server.log} == {"stillopen/99.0.0"}
    assert workday.details_requested() == [f"Role_R{new.number}"]
    assert all(installation.job(title)["description"] for title in ("Nurse", "Porter", "Surgeon"))


def test_a_sweep_reindexes_its_jobs_under_their_old_ids_and_fetches_no_detail(installation, api):
    with installation.db.reading() as conn:
        assert reindexing.progress(conn).jobs_in_all == len(installation.rows("jobs"))
    installation.command("sweep")

    with installation.db.reading() as conn:
        assert not reindexing.is_needed(conn)
    jobs = data(api, "/v1/jobs?status=any&include_description=true")
    assert cut_to(RELEASE["jobs"], jobs) == RELEASE["jobs"]
    assert installation.employers.workday.details_requested() == []


def test_reindexing_gives_every_job_its_employer_and_every_old_slug_its_jobs(installation, api):
    old_slugs = [row.slug for row in installation.rows("companies")]
    installation.reindex()

    jobs = data(api, "/v1/jobs?status=any")
    assert [job["id"] for job in jobs] == [job["id"] for job in RELEASE["jobs"]]
    for slug in {job["company_slug"] for job in RELEASE["jobs"]}:
        found = data(api, f"/v1/jobs?status=any&company={slug}")
        assert [job["id"] for job in found] == [
            job["id"] for job in RELEASE["jobs"] if job["company_slug"] == slug
        ]
        assert {job["company_id"] for job in found} == {data(api, f"/v1/companies/{slug}")["id"]}
    assert all(job["company_id"] for job in jobs)
    assert all(data(api, f"/v1/companies/{slug}") for slug in old_slugs)
    installation.sweep_after(HOUR)
    assert installation.employers.workday.details_requested() == []
