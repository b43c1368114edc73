"""Writes `database.sql`, `handed_out.json` and `surface.toml`. Only the release may run this.

Check out commit 0110c68 and install it. Copy this folder, as the commit that added the recordings
has it, into its `tests/`. Then run `python -m tests.release.record` and copy the three files back.
Never record with later code to make a test pass: the files stand for what users already have.
"""

import dataclasses
import json
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from stillopen import JobLink
from stillopen.settings import Settings
from stillopen.sim.web import Reply
from tests.release import surface
from tests.release.employers import HOOK
from tests.release.installation import HERE, Installation, upgraded, write_released_database

HOUR = 3600
NOTICE = "Written by release 0110c68 through record.py. Do not edit."
JOB_FIELDS = (
    *("id", "slug", "title", "company", "company_slug", "url", "city", "country", "status"),
    *("first_seen_at", "last_verified_at", "closed_at", "closed_reason", "caller_ids"),
    "description",
)


def operate(installation):
    """Runs the release for a few hours, and returns what it handed out."""
    employers, run = installation.employers, installation.command
    keys = {
        "read": run("keys", "create", "reader", "--per-day", 1000),
        "admin": run("keys", "create", "operator", "--scope", "admin"),
        "revoked": run("keys", "create", "former"),
    }
    run("keys", "revoke", "former")
    secret = run("webhooks", "add", HOOK)
    installation.add(*employers.urls)
    pages = employers.tracked
    installation.track(*(JobLink(pages.url_of(job), id=f"ours-{job.number}") for job in pages.jobs))
    installation.sweep_after(0, HOUR)
    run("webhooks", "deliver")
    delivered = len(employers.receiver.log)

    employers.take_jobs_down()
    run("remove", employers.ashby.board_url("vandelay"))
    installation.sweep_after(HOUR, HOUR, HOUR)
    employers.lever.server.fail(Reply(429, headers={"Retry-After": str(6 * HOUR)}))
    installation.sweep_after(HOUR)

    with installation.client(keys["read"]) as client:

        def get(path):
            return client.get(path).raise_for_status().json()

        def rest(path, parameter, field):
            cursor = get(f"{path}&limit=1")[field]
            following = f"{path.partition('since=')[0]}&{parameter}={cursor}".replace("?&", "?")
            return following, [row.get("job", row)["id"] for row in get(following)["data"]]

        jobs = get("/v1/jobs?status=any&include_description=true")["data"]
        feeds = ("changes", "jobs/expired", "jobs/withdrawn")
        lists = ("jobs?status=live", "jobs?q=acme", "jobs?status=closed")
        return {
            "stopped_at": installation.now(),
            "keys": keys,
            "webhook_secret": secret,
            "delivered": delivered,
            "latest_cursor": get("/v1/changes?since=2020-01-01")["next_since"],
            "changes": [
                f"{row['change']} {row['job']['id']}"
                for row in get("/v1/changes?since=2020-01-01")["data"]
            ],
            "next_pages": dict(
                [rest(f"/v1/{path}", "cursor", "next_cursor") for path in lists]
                + [rest(f"/v1/{path}?since=2020-01-01", "since", "next_since") for path in feeds]
            ),
            "jobs": [{name: job[name] for name in JOB_FIELDS} for job in jobs],
            "boards": installation.printed("boards"),
        }


def dump(path):
    """The standard library's `iterdump` cannot restore a full-text index that has no content."""
    with closing(sqlite3.connect(path)) as conn:
        yield f"-- {NOTICE}"
        for pragma in ("application_id", "user_version"):
            yield f"PRAGMA {pragma} = {conn.execute(f'PRAGMA {pragma}').fetchone()[0]};"
        yield "BEGIN;"
        kinds = {row[1]: row[2] for row in conn.execute("PRAGMA main.table_list")}
        schema = conn.execute("SELECT type, name, sql FROM sqlite_master WHERE sql > ''").fetchall()
        tables = [(name, sql) for kind, name, sql in schema if kind == "table"]
        for name, sql in sorted(tables, key=lambda table: table[0] == "sqlite_sequence"):
            # SQLite makes and fills these tables itself.
            is_implied = kinds[name] == "shadow" or name == "sqlite_sequence"
            yield f"DELETE FROM {name};" if is_implied else " ".join(sql.split()) + ";"
            if kinds[name] != "virtual":
                columns = [row[1] for row in conn.execute(f"PRAGMA table_info('{name}')")]
                values = ", ".join(f'quote("{column}")' for column in columns)
                for row in conn.execute(f'SELECT {values} FROM "{name}"'):
                    yield f'INSERT INTO "{name}" VALUES ({",".join(row)});'
        yield from (" ".join(sql.split()) + ";" for kind, _, sql in schema if kind != "table")
        yield "COMMIT;"


def as_toml(tables):
    """Facts that several subjects have in common are written once, under `[[shared]]`."""
    owners, groups = defaultdict(list), defaultdict(list)
    for subject, facts in tables.items():
        for name, value in facts.items():
            owners[f"{json.dumps(name)} = {json.dumps(value)}"].append(subject)
    for line, subjects in owners.items():
        groups[tuple(subjects)].append(line)
    yield f"# {NOTICE}"
    own = {subject: [] for subject in tables}
    shared = []
    for subjects, lines in groups.items():
        if len(subjects) > 1 and len("".join(lines)) > 150:
            shared += ["\n[[shared]]", f"by = {json.dumps(subjects)}", *lines]
        else:
            for subject in subjects:
                own[subject] += lines
    for subject, lines in own.items():
        yield from (f"\n[{json.dumps(subject)}]", *sorted(lines))
    yield from shared


def write(name, lines):
    (HERE / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def record(folder):
    assert {field.name for field in dataclasses.fields(Settings)} == {*surface.SETTINGS, "lanes"}
    with Installation(folder / "written.db") as installation:
        given = operate(installation)
    write("handed_out.json", [json.dumps(given, indent=1, ensure_ascii=False)])
    write("database.sql", dump(folder / "written.db"))
    with upgraded(write_released_database(folder / "read.db")) as installation:
        write("surface.toml", as_toml(surface.describe(installation)))


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        record(Path(temporary))
