"""Schemathesis sends requests that are valid, and invalid, according to `/openapi.json`."""

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from stillopen.model.api_limits import Scope
from stillopen.model.checks import JobLink
from tests.web.boards import Employer, at

CHECKS = (
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
)


@pytest.mark.parametrize("mode", schemathesis.GenerationMode)
@pytest.mark.slow
def test_no_request_gets_a_server_error_or_an_undocumented_answer(serve, new_key, world, mode):
    employer, gone = Employer(world), Employer(world, "gone").post("Driver")
    employer.post("Cook", salary_min=1.5, description="Soup", **at("DE")).post("Baker").read()
    employer.close("Baker")
    gone.read()
    known = {
        "id_or_slug": [job["id"] for job in world.jobs("any")],
        "board_id": ["1"],
        "id": ["mine"],
        "slug": ["acme"],
        "since": ["c0", "2020-01-01"],
    }
    gone.unfollow()
    world.track(JobLink("https://acme.example/jobs/cook", id="mine"))
    plenty = dict.fromkeys(("sign_ups_per_address", "free_per_minute"), 10**6)
    api = serve(new_key(scope=Scope.ADMIN), sign_up=True, public_jobs=True, **plenty)
    schema = schemathesis.openapi.from_dict(api.get("/openapi.json").json())
    answered = set()

    def send(case):
        answer = case.call(base_url=str(api.base_url), headers=dict(api.headers))
        case.validate_response(answer, checks=CHECKS)
        if answer.status_code < 300:
            answered.add(case.operation.label)

    operations = [each.ok() for each in schema.get_all_operations()]
    # Deleting comes last, or the other requests would find nothing.
    for operation in sorted(operations, key=lambda each: each.method == "delete"):
        if mode.is_positive:
            for case in plain_cases(operation, known):
                send(case)
        elif not list(operation.iter_parameters()) and not operation.body:
            continue
        quick = settings(max_examples=6, phases=[Phase.generate])
        quick(given(operation.as_strategy(generation_mode=mode))(send))()
    if mode.is_positive:
        assert answered >= {each.label for each in operations if each.method == "get"}


def plain_cases(operation, known):
    """Random ids and filters match nothing, so these make sure that real rows are checked too."""
    if operation.body:
        return
    cases = [
        operation.Case(
            **{"path_parameters" if "{" in operation.path else "query": {each.name: value}}
        )
        for each in operation.iter_parameters()
        if each.is_required
        for value in known.get(each.name, ())
    ]
    yield from cases or ([] if "{" in operation.path else [operation.Case()])
