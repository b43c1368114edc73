"""A command does not load the slow modules that it has no use for."""

import subprocess
import sys

import pytest

_PAGE_RULES, _JOB_STORE = "stillopen.verdicts.page", "stillopen.store.checking.jobs"
_RUN = """
import sys
from stillopen.cli.main import main
main(sys.argv[1:])
print(*sys.modules)
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "unused"),
    [
        ("--version", {"pydantic", "sqlalchemy", "aiohttp"}),
        ("check not-a-url", {_PAGE_RULES, _JOB_STORE, "publicsuffixlist"}),
        ("sweep", {_PAGE_RULES, "stillopen.review.run", "stillopen.service.jobs", "nh3"}),
    ],
)
def test_a_command_loads_only_what_it_uses(tmp_path, command, unused):
    arguments = [sys.executable, "-c", _RUN, *command.split()]
    # The first run creates the database, and does the day's chores.
    for _ in range(2):
        done = subprocess.run(arguments, cwd=tmp_path, capture_output=True, text=True, check=True)
    loaded = set(done.stdout.split())
    assert "stillopen.cli.main" in loaded
    assert not unused & loaded
