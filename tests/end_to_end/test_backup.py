import pytest

from stillopen.sim.vendors import Greenhouse
from tests.support.live import until
from tests.support.world import World


@pytest.mark.engines("sqlite", "postgres")
def test_a_backup_of_a_running_service_is_consistent(live):
    vendor = Greenhouse(live.web)
    urls = [vendor.open_board(f"firm-{n}", "Baker") for n in range(5)]
    pace = ("--min-interval", "0.1s", "--target", "0.3s", "--confirm-after", "0.1s")
    service, _ = live.serve("run", *urls, *pace)
    until(lambda: len(vendor.server.log) > 15)
    backup = live.start("backup", "copy.db")
    while backup.poll() is None:
        asked = len(vendor.server.log)
        vendor.post("firm-0", f"Role {asked}")
        vendor.boards["firm-0"] = vendor.boards["firm-0"][-8:]
        until(lambda asked=asked: len(vendor.server.log) > asked + 3)
    live.finish(backup)
    service.terminate()
    live.finish(service)
    with World(live.folder / "copy.db") as copy:
        assert copy.titles().count("Baker") >= 4
        copy.assert_consistent()
