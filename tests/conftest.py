import gc
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
import sqlalchemy
from hypothesis import HealthCheck, settings

from stillopen.store.database import Database
from stillopen.store.engines import sqlite
from tests.support.live import Live
from tests.support.postgres import Cluster, programs
from tests.support.skipping import REQUIRE_ALL, skip_or_fail
from tests.support.world import World

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

ENGINES = ("sqlite", "postgres")
ON_BOTH = ("store", "web")
"""The folders whose tests run on each engine."""
SIMULATED = ("checker", "end_to_end", "review", "webhooks")
"""In these folders, `make test` runs only the first case of each test on the simulated web."""
SLOW_FIXTURES = {"live", "browser"}
"""A test that uses one of these waits on real processes, and is slow unless it is marked smoke."""
NO_SKIPS = REQUIRE_ALL and bool(os.environ.get("SAMPLES"))


def pytest_addoption(parser):
    parser.addoption("--engine", choices=ENGINES, help="run every test on this database")


def pytest_itemcollected(item):
    if item.get_closest_marker("smoke"):
        return
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    # A plain parameter is listed among the fixtures too, and may share a name with one.
    fixtures = set(item.fixturenames) - set(parameters)
    folder = item.path.parent.name
    is_repeat = parameters.get("engine") == "postgres" and len(engines_for(item)) > 1
    is_later_case = bool(parameters) and any(item.callspec.indices.values())
    if (
        fixtures & SLOW_FIXTURES
        or (is_repeat and folder != "store")
        or (is_later_case and "world" in fixtures and folder in SIMULATED)
    ):
        item.add_marker(pytest.mark.slow)


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if NO_SKIPS and reporter and reporter.stats.get("skipped"):
        reporter.write_line("")
        reporter.write_line(
            "No test may skip when SAMPLES and STILLOPEN_REQUIRE_ALL_TESTS are set.", red=True
        )
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Stops the garbage collector from repeatedly scanning everything that the tests import."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


def pytest_generate_tests(metafunc):
    if "engine" not in metafunc.fixturenames:
        return
    engines = engines_for(metafunc.definition)
    if metafunc.definition.get_closest_marker("engines") or engines != ["sqlite"]:
        metafunc.parametrize("engine", engines, indirect=True)


def engines_for(test):
    marker = test.get_closest_marker("engines")
    chosen = test.config.getoption("engine")
    if marker:
        return [chosen] if chosen in marker.args else list(marker.args)
    if chosen:
        return [chosen]
    return list(ENGINES) if test.path.parent.name in ON_BOTH else ["sqlite"]


@pytest.fixture
def engine(request):
    return getattr(request, "param", "sqlite")


@pytest.fixture(scope="session")
def cluster():
    """A PostgreSQL cluster that tests share. A test that stops it must start it again."""
    if programs() is None or find_spec("psycopg") is None:
        skip_or_fail("PostgreSQL's server and the extra `postgres`")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def postgres_url(cluster):
    url = cluster.new_database()
    yield url
    cluster.start()
    cluster.drop_database(url)


@pytest.fixture
def location(engine, request, tmp_path):
    """The path or URL of a fresh database."""
    if engine == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "test.db")


@pytest.fixture(scope="session", autouse=True)
def shared_statement_cache():
    """Compiles each SQL statement once for all tests, instead of once for each test's database."""
    first, cache = [], {}

    def create_engine(*arguments, **options):
        engine = sqlalchemy.create_engine(*arguments, **options)
        first[:] = first or [engine]
        # The dialect object is part of the cache's keys.
        engine.dialect = first[0].dialect
        engine.update_execution_options(compiled_cache=cache)
        return engine

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sqlite, "create_engine", create_engine)
        yield


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    """A migrated database to copy, which is much faster than migrating for each test."""
    path = tmp_path_factory.mktemp("migrated") / "template.db"
    Database(str(path)).close()
    return path


@pytest.fixture
def world(engine, location, migrated_file):
    if engine == "sqlite" and not Path(location).exists():
        shutil.copy(migrated_file, location)
    with World(location) as world:
        yield world


@pytest.fixture
def live(engine, request, tmp_path):
    url = request.getfixturevalue("postgres_url") if engine == "postgres" else None
    with Live(tmp_path) as live:
        if url:
            live.env["STILLOPEN_DB"] = url
        yield live
