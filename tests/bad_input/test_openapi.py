"""Requests that schemathesis makes up from /openapi.json, right and wrong, with real names and ids mixed in."""

import random
import re
from contextlib import closing

import hypothesis
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, strategies
from hypothesis.errors import Unsatisfiable
from schemathesis import GenerationMode

from tests.bad_input.scene import SEED, SHARE
from tests.bad_input.wire import SECONDS_TO_ANSWER, Wire

EXAMPLES = max(round(30 * SHARE), 5)
# Working out how to make an operation's requests costs more than sending them, so the short run takes a few.
OPERATIONS_SAMPLED = 20
SHARE_MADE_REAL = 0.8


def generated(operation, mode):
    cases = []

    @hypothesis.seed(SEED)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @hypothesis.given(operation.as_strategy(generation_mode=mode), strategies.integers())
    def collect(case, _):
        cases.append(case)

    try:
        collect()
    except (Unsatisfiable, pytest.skip.Exception, schemathesis.core.control.SkipTest):
        assert mode == GenerationMode.NEGATIVE  # Nothing is wrong for an operation that takes any text.
    return cases


def make_real(case, scene, chance):
    for name in re.findall(r"{(\w+)}", case.path):
        if chance.random() < SHARE_MADE_REAL:
            case.path_parameters[name] = scene.in_path(case.path, name)
    for name, value in case.body.items() if isinstance(case.body, dict) else ():
        if isinstance(value, str) and chance.random() < SHARE_MADE_REAL / 2:
            case.body[name] = scene.value(name, value)


@pytest.mark.timeout(7200 if SHARE else 300)
def test_no_operation_gives_a_500(scene):
    chance = random.Random(SEED)
    schema = schemathesis.openapi.from_dict(scene.admin.read("/openapi.json"))
    operations = [each.ok() for each in schema.get_all_operations()]
    with closing(Wire(scene.site)) as wire, requests.Session() as session:
        session.trust_env = False
        for operation in operations if SHARE else chance.sample(operations, OPERATIONS_SAMPLED):
            for mode in GenerationMode:
                for case in generated(operation, mode):
                    make_real(case, scene, chance)
                    sent = case.as_transport_kwargs(base_url=scene.site.url, headers=scene.login)
                    response = session.request(**sent, allow_redirects=False, timeout=SECONDS_TO_ANSWER)
                    asked = f"{operation.label} {response.url[:200]} {case.body!r:.200}"
                    wire.note(response.status_code, response.headers.get("x-request-id"), asked)
                    if 400 <= response.status_code < 500 and "x-request-id" in response.headers:
                        assert response.headers["content-type"] == "application/problem+json", asked
                if operation.method.upper() != "GET":
                    scene.mend()
        scene.site.settle()
        print(f"\n{len(operations)} operations, {wire.summary()}")
        assert not (faults := wire.faults()), faults
    assert wire.statuses[200] and wire.statuses[422]
    assert not scene.site.sql("SELECT * FROM dead_letters")
