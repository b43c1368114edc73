import threading

import httpx
import pytest
import uvicorn

from stillopen.store import keys
from stillopen.web.app import create_app
from stillopen.web.server import address_of, listen


@pytest.fixture
def api(world):
    """A client with a key, talking to the real server over a socket."""
    with world.db.writing() as conn:
        key = keys.create(conn, "test", world.now())
    app = create_app(world.db, world.settings)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", ws="none"))
    with listen("127.0.0.1", 0) as listener:
        headers = {"Authorization": f"Bearer {key}"}
        client = httpx.Client(base_url=address_of(listener), headers=headers, trust_env=False)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        with client:
            yield client
        server.should_exit = True
        thread.join()
