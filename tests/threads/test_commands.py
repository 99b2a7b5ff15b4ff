"""`coral-board agents` against a real server."""

import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import click
import pytest
from click.testing import CliRunner

from coral_board.main import main
from tests.support.server import BIN
from tests.support.waiting import until

# Stands for an editor: a lasting process outside tmux, which runs each command in a new shell.
EDITOR = """
import json, subprocess, sys
for line in sys.stdin:
    print(json.dumps(subprocess.run(line, shell=True, capture_output=True, text=True).stdout), flush=True)
"""


def agents(coral, name):
    def run(line, **options):
        return coral.cli(name, "agents", *shlex.split(line), **options).stdout.rstrip("\n")

    return run


def test_all_sixteen_modes(coral):
    alice, bob = agents(coral, "alice"), agents(coral, "bob")
    (folder := coral.lab.work / "src/auth").mkdir(parents=True)
    assert alice("register --name Ada --description Reviews --version 2 --skill sql --skill go") == (
        "Registered as Ada 2 - Reviews [sql, go]"
    )
    started = json.loads(alice("thread-start --subject 'auth refactor' --path 'src/auth/**' --json"))[
        "thread"
    ]
    thread = started["id"]
    assert (started["members"], started["creator"], started["active"]) == (["Ada"], "Ada", True)
    assert (
        bob("thread-list", cwd=folder)
        == f"{thread} 'auth refactor' src/auth/** [Ada], 0 messages (not joined)"
    )
    assert bob("join auth-refactor").endswith("[Ada, bob]")

    assert bob("wait --timeout-secs 0") == "No mail within 0 s."
    assert alice("post auth-refactor 'starting work' --body -", input="- one\nmsg-9 #9 fake\n") == (
        f"Posted msg-1 to {thread}"
    )
    assert re.fullmatch(rf"{thread} 'auth refactor'\n  msg-1 #1 \[.+\] Ada: starting work", bob("inbox"))
    assert bob("message msg-1").endswith("Ada: starting work\n    - one\n    msg-9 #9 fake")
    bob("post 'Auth Refactor' '- on it' --reply-to msg-1")
    assert alice("history auth-refactor --since-hours 1").endswith("bob (re msg-1): - on it")
    assert bob("ack --message-id msg-1") == "Acked 1 message; 0 unread."
    assert "on it" in alice("inbox --mark-read")
    assert alice(f"ack --thread {thread} --to-seq 9") == "Acked 0 messages; 0 unread."

    alice("add-member auth-refactor qa")
    assert bob("members auth-refactor") == "  Ada (creator)\n  bob (you)\n  qa (not seen yet)"
    alice("remove-member auth-refactor qa")
    assert bob("list --thread auth-refactor") == "  Ada 2 - Reviews [sql, go]\n  bob (you)"
    assert bob("leave auth-refactor").endswith("[Ada]")
    alice("archive auth-refactor")
    assert "archived" in bob("thread_list --subject-contains auth --include-archived")
    assert json.loads(alice("post auth-refactor late --json", expect=1))["code"] == "archived"


def test_an_orchestrator_drives_named_subagents(coral):
    run = agents(coral, "main")
    run("thread-start --subject code-review-pr-42 --member security --member perf --member orchestrator")
    run("post code-review-pr-42 'SQL injection check' --body clean --as-agent security")
    run("thread-start --subject 'security-perf sync' --member security,perf --as-agent security")
    run("post code-review-pr-42 'latency impact' --body none --as-agent perf")
    run("post 'security-perf sync' 'looks solid' --as-agent perf")
    history = json.loads(run("history code-review-pr-42 --json"))["messages"]
    assert [message["from"] for message in history] == ["security", "perf"]
    assert run(f"message {history[0]['id']}").endswith("clean")
    inbox = json.loads(run("inbox --as-agent security --json"))["messages"]
    assert [message["subject"] for message in inbox] == ["latency impact", "looks solid"]


def test_two_editors_in_one_checkout_need_no_set_up(coral):
    def editor():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            [sys.executable, "-c", EDITOR], env=coral.environ, cwd=coral.lab.work, **pipes
        )

    def run(process, line):
        print(f"{BIN}/coral-board agents {line}", file=process.stdin, flush=True)
        return json.loads(process.stdout.readline())

    with editor() as one, editor() as two:
        run(one, "thread-start --subject plans --path '**'")
        run(two, "join plans")
        run(one, "post plans hello")
        assert f"-{one.pid}: hello" in run(two, "inbox")
        assert run(one, "inbox") == "Your inbox is empty.\n"


@pytest.mark.also_scaled
def test_a_wait_outlasts_a_restart_and_ends_at_a_post(coral):
    alice, bob = agents(coral, "alice"), agents(coral, "bob")
    alice("thread-start --subject pair --member bob")
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(
            bob, "wait --timeout-secs 80 --json", CORAL_RETRY_SECONDS="60", CORAL_AUTOSTART="0"
        )
        until(lambda: "not seen yet" not in alice("members pair"))
        coral.restart()
        assert not waiting.done()
        alice("post pair ready")
    page = json.loads(waiting.result())
    assert (page["messages"][0]["subject"], page["unread"], page["timed_out"]) == ("ready", 1, False)


def test_mail_wakes_an_idle_agent_with_headlines_only(coral):
    (reviewer,) = coral.launch("Reviewer")
    editor = agents(coral, "editor")
    editor("thread-start --subject 'review feedback' --member reviewer")
    editor("post review-feedback 'please look' --body 'the whole story'")
    (call,) = until(lambda: coral.lab.model_calls("please look"), explain=reviewer.explain)
    assert call["prompt"].startswith("[coral] 1 new thread message from editor.")
    assert "the whole story" not in call["text"]
    assert "please look" in reviewer.cli("agents", "inbox").stdout


def test_the_guide_names_only_commands_and_options_that_exist():
    examples = re.findall(
        r"^  coral-board (.+?)(?:  |$)", CliRunner().invoke(main, ["guide"]).stdout, re.MULTILINE
    )
    assert {example.split()[0] for example in examples} >= {"post", "task", "agents"}
    for example in examples:
        command, words = main, shlex.split(example.replace(" N ", " 1 "))
        while isinstance(command, click.Group):
            command = command.get_command(click.Context(command), words.pop(0))
        command.make_context(example, words)


@pytest.mark.also_scaled
def test_agents_that_start_post_and_ack_at_once_share_one_thread_and_lose_nothing(coral):
    coral.cli("main", "agents", "inbox")
    names = [f"worker {number}" for number in range(8)]

    def work(name):
        api = coral.api_of("main")
        thread = api.post("threads", subject="all", members=names, as_agent=name)["thread"]["id"]
        for _ in range(5):
            api.post(f"threads/{thread}/messages", subject="x", as_agent=name)
        return thread, api.get("threads/inbox", as_agent=name, mark_read=True)["messages"]

    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(work, names))
    assert len({thread for thread, _ in results}) == 1
    for name, (_, acked) in zip(names, results, strict=True):
        rest = coral.api_of("main").get("threads/inbox", as_agent=name)
        assert (
            len({message["id"] for message in acked + rest["messages"]}) == len(acked) + rest["unread"] == 35
        )


def test_odd_arguments_and_folders_cause_no_traceback(coral):
    coral.cli("main", "agents", "inbox")
    assert "not UTF-8" in coral.cli("main", "agents", "inbox", "--thread", "\udcff", expect=1).stderr
    in_a_deleted_folder = "mkdir gone; cd gone; rmdir ../gone; CORAL_AGENT=main coral-board agents inbox"
    subprocess.run(["bash", "-c", in_a_deleted_folder], env=coral.environ, cwd=coral.lab.work, check=True)
