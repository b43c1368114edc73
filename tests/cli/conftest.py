import json
import os
from types import SimpleNamespace

import pytest

from stillopen.cli.main import main
from stillopen.store.engines.postgres import Postgres
from stillopen.store.engines.sqlite import Sqlite


def no_network():
    raise AssertionError("this command must not open the network")


@pytest.fixture
def cli(world, tmp_path, monkeypatch, capfd):
    """Runs a command in this process, on the world's database and clock."""
    monkeypatch.chdir(tmp_path)
    for name in [name for name in os.environ if name.startswith("STILLOPEN_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("STILLOPEN_DB", world.settings.db)
    # By the real clock, all that the world stores would lie in the future or the distant past.
    for engine in (Sqlite, Postgres):
        monkeypatch.setattr(engine, "clock", lambda _: world.now())

    def run(*arguments, code=0):
        actual = main(list(map(str, arguments)), no_network)
        out, err = capfd.readouterr()
        assert actual == code, err
        rows = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(out=out, err=err, rows=rows)

    return run
