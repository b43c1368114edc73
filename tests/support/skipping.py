"""Skips tests that need a program which is not installed."""

import os

import pytest

# Read now, since tests of the commands clear our variables.
REQUIRE_ALL = bool(os.environ.get("STILLOPEN_REQUIRE_ALL_TESTS"))


def skip_or_fail(what):
    """Skips the test, or fails it where every test must run."""
    if REQUIRE_ALL:
        pytest.fail(f"needs {what}, and STILLOPEN_REQUIRE_ALL_TESTS is set", pytrace=False)
    pytest.skip(f"needs {what}")
