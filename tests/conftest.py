import gc
import os
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from stillopen.store.database import Database
from tests.support.live import Live
from tests.support.needs import REQUIRE_ALL, lacking
from tests.support.postgres import Cluster, programs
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
QUICK_ON_POSTGRES = ("test_access", "test_exports", "test_feeds", "test_search")
"""The web tests that `make test` runs on both engines. The others' PostgreSQL runs are slow."""
NO_SKIPS = REQUIRE_ALL and bool(os.environ.get("SAMPLES"))


def pytest_addoption(parser):
    parser.addoption("--engine", choices=ENGINES, help="run every test on this database")


def pytest_itemcollected(item):
    if item.get_closest_marker("smoke"):
        return
    if starts_processes(item) or repeats_a_web_test_on_postgres(item):
        item.add_marker(pytest.mark.slow)


def parameters_of(item):
    return item.callspec.params if hasattr(item, "callspec") else {}


def starts_processes(item):
    # A plain parameter that happens to be called `live` is listed among the fixtures too.
    return "live" in item.fixturenames and "live" not in parameters_of(item)


def repeats_a_web_test_on_postgres(item):
    return (
        item.path.parent.name == "web"
        and item.path.stem not in QUICK_ON_POSTGRES
        and not item.get_closest_marker("engines")
        and not item.config.getoption("engine")
        and parameters_of(item).get("engine") == "postgres"
    )


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if NO_SKIPS and reporter and reporter.stats.get("skipped"):
        reporter.write_line("")
        reporter.write_line(
            "No test may skip when SAMPLES and STILLOPEN_REQUIRE_ALL_TESTS are set.", red=True
        )
        session.exitstatus = session.exitstatus or pytest.ExitCode.TESTS_FAILED


def pytest_collection_finish():
    # Or else every full collection would walk all that the tests import.
    gc.freeze()


def pytest_generate_tests(metafunc):
    if "engine" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("engines")
    chosen = metafunc.config.getoption("engine")
    if marker:
        engines = [chosen] if chosen in marker.args else marker.args
    elif chosen:
        engines = [chosen]
    else:
        engines = ENGINES if metafunc.definition.path.parent.name in ON_BOTH else ["sqlite"]
    if marker or list(engines) != ["sqlite"]:
        metafunc.parametrize("engine", engines, indirect=True)


@pytest.fixture
def engine(request):
    return getattr(request, "param", "sqlite")


@pytest.fixture(scope="session")
def cluster():
    """Shared by the tests of one process. Whoever stops it must start it again."""
    if programs() is None or find_spec("psycopg") is None:
        lacking("PostgreSQL's server and the extra `postgres`")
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
    """Of a fresh database."""
    if engine == "postgres":
        return request.getfixturevalue("postgres_url")
    return str(tmp_path / "test.db")


@pytest.fixture(scope="session")
def migrated_file(tmp_path_factory):
    """Copying it costs far less than migrating for each test."""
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
