import pytest
from fastapi import Response

from stillopen.model.api_limits import Scope
from stillopen.model.errors import BadInputError
from stillopen.service.access import new_sign_in_link
from stillopen.web import app
from stillopen.web.ops.forms import Form, operator_router
from stillopen.web.ops.sign_in import is_same_origin

pytestmark = pytest.mark.engines("sqlite")

router = operator_router()


@router.post("/greet")
def greet(form: Form) -> Response:
    if not form.text("name"):
        raise BadInputError("give a name")
    return form.done(f"{form.who} greets {form.text('name')}")


@pytest.fixture(autouse=True)
def with_greeting(monkeypatch):
    add_middleware = app._add_middleware

    def add(application, settings):
        application.include_router(router)
        add_middleware(application, settings)

    monkeypatch.setattr(app, "_add_middleware", add)


def test_a_form_leads_back_to_its_page_and_its_message_shows_once(world, serve):
    client = serve()
    client.get(new_sign_in_link(world.db, "", world.now()))
    back = {"Referer": f"{client.base_url}/ops/lanes?q=a"}
    page = client.post("/ops/greet", data={"name": "<b>é;"}, headers=back, follow_redirects=True)
    assert page.url.raw_path == b"/ops/lanes?q=a"
    assert "sign-in link" in page.text
    assert "greets &lt;b&gt;é;" in page.text
    assert "greets" not in client.get("/ops/lanes").text
    assert "Give a name." in client.post("/ops/greet", follow_redirects=True).text
    long = client.post("/ops/greet", data={"name": "求" * 5000})
    assert len(long.headers["set-cookie"]) < 4096


def test_a_key_names_its_holder_however_it_is_presented(serve, new_key):
    key, browser = new_key("ana", Scope.ADMIN), serve()
    browser.post("/ops/sign-in", data={"key": key})
    for client in (browser, serve(key)):
        page = client.post("/ops/greet", data={"name": "Bo"}, follow_redirects=True)
        assert f"key ana ({key[:11]}) greets Bo" in page.text


def test_a_form_sent_after_signing_out_returns_to_its_page(serve):
    page = serve().post("/ops/greet", headers={"Referer": "http://127.0.0.1/ops/holds"})
    assert page.status_code == 401
    assert "nothing was changed" in page.text
    assert 'name="then" value="/ops/holds"' in page.text


@pytest.mark.parametrize(
    ("origin", "host", "public_url", "expected"),
    [
        ("https://jobs.example", "127.0.0.1:8000", "https://jobs.example", True),
        ("https://jobs.example", "127.0.0.1:8000", "https://JOBS.example:443", True),
        ("https://xn--bcher-kva.example", "app:8000", "https://bücher.example", True),
        ("https://jobs.example:8443", "jobs.example", "https://jobs.example:8443", True),
        ("https://jobs.example", "jobs.example", None, True),
        ("http://127.0.0.1:8000", "127.0.0.1:8000", "https://jobs.example", True),
        ("http://jobs.example", "jobs.example", "https://jobs.example", False),
        ("https://jobs.example:8443", "app:8000", "https://jobs.example", False),
        ("https://jobs.example", "127.0.0.1:8000", None, False),
        ("null", "jobs.example", "https://jobs.example", False),
    ],
)
def test_the_origin_is_the_host_or_the_public_address(origin, host, public_url, expected):
    assert is_same_origin({"origin": origin, "host": host}, public_url) is expected
