"""Commands that add nothing answer as on an empty database, and do not create one."""

import sys
from pathlib import Path

import pytest

from stillopen.cli.main import main
from stillopen.service.databases import open_without_creating
from stillopen.store.database import Database, NoDatabaseError

pytestmark = pytest.mark.engines("sqlite")

COMMANDS = [
    ("jobs", 0),
    ("boards", 0),
    ("lanes", 0),
    ("stats", 0),
    ("history", 0),
    ("why cook", 2),
    ("export", 0),
    ("review --last", 0),
    ("keys list", 0),
    ("webhooks list", 0),
    ("retract --since 1h --dry-run", 0),
]


@pytest.mark.parametrize(("command", "code"), COMMANDS)
@pytest.mark.slow
def test_a_command_that_only_looks_creates_no_database(cli, tmp_path, command, code):
    missing = tmp_path / "missing" / "stillopen.db"
    missing.parent.mkdir()
    assert cli(*command.split(), "--db", missing, code=code) == cli(*command.split(), code=code)
    assert list(missing.parent.iterdir()) == []


def test_a_person_is_told_which_database_is_missing(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert main(["jobs", "--db", str(tmp_path / "typo.db")]) == 0
    assert f"there is no database at {tmp_path / 'typo.db'} yet" in capsys.readouterr().err


@pytest.mark.engines("sqlite", "postgres")
def test_a_database_without_tables_is_left_without(engine, request, tmp_path):
    if engine == "postgres":
        location = request.getfixturevalue("cluster").new_database(empty=True)
    else:
        Path(location := f"{tmp_path}/touched.db").touch()
    with open_without_creating(location) as db:
        assert db.path.name == "empty.db"
    with pytest.raises(NoDatabaseError):
        Database(location, create=False)
