"""Schemathesis over the whole API. FUZZ_EXAMPLES=200 makes a long run of it."""

import os
import socket

import pytest
import schemathesis
from django.core.handlers.wsgi import WSGIHandler
from django.db import connection, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.generators import SchemaGenerator
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.specs.openapi.checks import response_schema_conformance

from core import limits

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "8"))


@pytest.fixture
def sealed(monkeypatch, settings, tmp_path):
    """Whatever is generated, no address is contacted and no agent is started."""

    def refuse(*arguments, **options):
        raise OSError("The tests contact no address")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    monkeypatch.setattr("teams.process.start", lambda seat, script: None)
    monkeypatch.setattr("teams.startup.wait_until_started", lambda processes: None)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(limits, "WRITES_PER_MINUTE", 10**9)
    settings.CORAL_AGENT_ENVIRON = {"PATH": str(tmp_path), "HOME": str(tmp_path)}
    # The test's transaction must outlive each request.
    monkeypatch.setattr(connection, "close_if_unusable_or_obsolete", lambda: None)


def test_the_schema_is_made_without_warnings():
    GENERATOR_STATS.reset()
    SchemaGenerator().get_schema(public=True)
    assert not GENERATOR_STATS


@pytest.mark.slow
@pytest.mark.timeout(60 * EXAMPLES)
@pytest.mark.parametrize("method", ["GET", "POST", "PUT|PATCH|DELETE"])
def test_no_request_causes_a_500_and_replies_match_the_schema(sealed, join, operator, method):
    lead, dev = join("Orchestrator"), join("Dev")
    real = {
        "project": "team",
        "board": "team",
        "session_id": dev.session_id,
        "message_id": lead.post("@Dev hello", ask=True)["id"],
        "task_id": lead.call("POST", "tasks", title="Build it")["id"],
    }
    application = WSGIHandler()
    schema = schemathesis.openapi.from_dict(SchemaGenerator().get_schema(public=True))
    operations = [found.ok() for found in schema.get_all_operations()]

    for operation in (operation for operation in operations if operation.method.upper() in method):
        cases = st.one_of(operation.as_strategy(generation_mode=mode) for mode in schemathesis.GenerationMode)

        @settings(
            max_examples=EXAMPLES, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
        )
        @given(
            case=cases,
            api=st.sampled_from([lead.api, operator]),
            made_up=st.sampled_from([False] * 3 + [True]),
        )
        def call(case, api, made_up):
            # Made-up names and ids alone would stop nearly every request at a 404.
            for arguments in () if made_up else (case.path_parameters, case.query, case.body):
                if isinstance(arguments, dict):
                    arguments.update({name: real[name] for name in arguments.keys() & real.keys()})
            if not made_up and api is lead.api and isinstance(case.body, dict):
                case.body.pop("session_id", None)
            with transaction.atomic():
                response = case.call(app=application, headers=api.headers)
                transaction.set_rollback(True)
            assert response.status_code != 500, response.text
            case.validate_response(response, checks=[response_schema_conformance])

        call()
