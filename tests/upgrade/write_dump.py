"""Write the SQL dump that `test_released_data.py` opens.

Run it with a checkout of the release as the current directory: `python - OUTPUT_PATH < write_dump.py`.
"""

# ruff: noqa: E402
import gzip
import os
import sys
from pathlib import Path

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

import psutil
import time_machine
from django.core.management import call_command
from django.db import connection

from agents import credentials
from agents.models import Agent, Credential
from coral_board.processes import fingerprint
from tests.support.api import InProcessApi
from tests.support.members import Member
from tests.threads.conftest import Peer

REPOSITORY = "/nonexistent/project"


def create_agent(session_id, origin=Agent.Origin.LAUNCHED, **fields):
    member = Member(origin)
    Agent.objects.filter(pk=member.pk).update(session_id=session_id, working_dir=REPOSITORY, **fields)
    token = f"dummy-token-{session_id}"
    Credential.objects.filter(agent=member.pk).update(digest=credentials.digest(token))
    member.api = InProcessApi(token)
    return member


def populate_boards():
    dev, qa, lead, reader, writer = map(create_agent, ("dev", "qa", "lead", "reader", "writer"))
    dev.join("team", "Dev")
    qa.join("team", "QA")
    lead.join("team", "Orchestrator")
    dev.post("already read")
    qa.read()
    lead.call("POST", "tasks", title="finished", assigned_to="Dev")
    dev.call("POST", "tasks/claim")
    dev.call("POST", "tasks/1/complete", message="List<String>")
    lead.call("POST", "tasks", title="claimed", body="details", assigned_to="Dev")
    lead.call("POST", "tasks", title="blocked", blocked_by=[2])
    dev.call("POST", "tasks/claim")
    dev.read()
    dev.call("POST", "wait", question="May I deploy?")
    lead.post("@QA which browser?", ask=True)
    assert "which browser?" in qa.hook("PostToolUse")

    reader.join("large", "Reader")
    # The release accepted this role, and later releases refuse it.
    writer.join("large", "0perator")
    for number in range(10):
        writer.post(f"{number}{'語' * 87_000}")
    return Peer(lead, REPOSITORY)


def populate_threads(sender):
    """Leave mail for names that were chosen and for automatic ids. Then end their holders' processes."""
    process = fingerprint(psutil.Process())
    holders = {
        session_id: Peer(create_agent(session_id, Agent.Origin.LOCAL, holder=process), REPOSITORY)
        for session_id in ("bob", "claude-41", "claude-42", "work")
    }
    holders["claude-41"].register("reviewer")
    holders["claude-42"].speaking_as("helper").inbox()
    for name in ("QA", "bob", "reviewer", "helper", "claude-42", "work"):
        sender.post(sender.start(f"for {name}", name), f"hello {name}", body="body")
    Agent.objects.filter(session_id__in=holders).update(holder="")
    Agent.objects.filter(session_id="work").update(pane="%1")


call_command("migrate", verbosity=0)
with time_machine.travel("2027-01-01T12:00:00+00:00"):
    populate_threads(populate_boards())
dump = "\n".join(connection.connection.iterdump())
Path(sys.argv[1]).write_bytes(gzip.compress(dump.encode(), mtime=0))
