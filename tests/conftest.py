import pytest
from hypothesis import HealthCheck, settings

from tests.support.live import Live
from tests.support.world import World

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture
def world(tmp_path):
    with World(tmp_path / "test.db") as world:
        yield world


@pytest.fixture
def live(tmp_path):
    with Live(tmp_path) as live:
        yield live
