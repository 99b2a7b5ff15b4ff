from pathlib import Path

import pytest

from threads.models import Card, Thread
from threads.places import Place


@pytest.mark.parametrize(
    "address",
    [
        {"subject": "x"},
        {"path": "src/**"},
        {"members": ["nobody yet"]},
        {"subject": "x", "members": ["ALICE"]},
    ],
)
def test_one_of_three_is_refused_and_changes_nothing(alice, address):
    assert alice.call("POST", expect=400, **address)["code"] == "two_of_three"
    assert not Thread.objects.exists()
    assert not Card.objects.exists()


def test_any_two_of_three_start_a_thread(alice, bob):
    started = [alice.start("x", path="a/**"), alice.start("x", "bob"), alice.start("", "bob", path="a/**")]
    assert sorted(alice.threads()) == sorted(set(started))
    assert sorted(bob.threads()) == sorted(started[1:])


def test_threads_are_found_by_membership_folder_or_subject_and_never_globally(alice, bob, carol, repo):
    thread = alice.start("Auth refactor", "bob", path="src/auth/**")
    assert bob.threads() == [thread]
    assert carol.threads() == carol.threads(subject_contains=" - ") == []
    assert carol.at(repo / "src/auth/jwt").threads() == [thread]
    assert carol.threads(subject_contains="TH-REF") == [thread]
    assert alice.threads(subject_contains="%") == []
    assert carol.members(thread) == ["alice", "bob"]


@pytest.mark.parametrize(
    ("pattern", "covered", "not_covered"),
    [
        ("src/auth/**", ["src/auth", "src/auth/a/.b"], ["src/auth2", "src", ".", "x/src/auth"]),
        ("./src/auth/", ["src/auth", "src/auth/a"], ["src/auth2"]),
        ("/repo/src/**", ["src"], ["."]),
        ("**", [".", "a/b"], ["../other"]),
        (".", [".", "a"], []),
        ("**/tests/**", ["tests", "a/tests/b"], ["a", "attests"]),
        ("{api,web}/**", ["api", "web/a"], ["cli"]),
        ("src/**/*.py", ["src", "src/a"], ["docs"]),
        ("README.md", ["."], ["src"]),
    ],
)
def test_what_a_glob_covers(pattern, covered, not_covered):
    def covers(folder):
        place = Place("/repo", Path("/repo"), Path("/repo", folder).resolve())
        return place.is_under(place.relative_glob(pattern))

    assert [folder for folder in covered + not_covered if covers(folder)] == covered


@pytest.mark.parametrize("path", ["../x/**", "/etc/**", "*a" * 30, "{1..99999}", "a\nb"])
def test_a_bad_glob_is_refused(alice, path):
    assert "path" in alice.call("POST", subject="x", path=path, expect=400)["detail"]


def test_worktrees_share_threads_and_a_symlink_counts_as_where_it_leads(alice, peer, repo, git, tmp_path):
    git("-C", repo, "commit", "--allow-empty", "-m", "start")
    git("-C", repo, "worktree", "add", tmp_path / "tree")
    (tmp_path / "tree/src").mkdir()
    (tmp_path / "link").symlink_to(tmp_path / "tree/src")
    thread = alice.start("x", path="src/**")
    assert peer("bob", tmp_path / "link").threads() == [thread]


def test_repositories_share_no_threads_or_names(alice, bob, peer, git, tmp_path):
    git("init", other := tmp_path / "other")
    thread = alice.start("plans", "bob", path="**")
    message = alice.post(thread, "hello")
    alice.register("lead")
    stranger = peer("stranger", other)
    for visitor in (stranger, bob.at(other)):
        assert visitor.threads() == visitor.threads(subject_contains="plans") == visitor.inbox() == []
        visitor.join(thread, expect=404)
        visitor.call("GET", f"message/{message}", expect=404)
    assert stranger.register("lead")["agent"]["name"] == "lead"
    assert bob.at(other).call("GET", "inbox")["elsewhere"] == [str(bob.folder)]


def test_a_folder_in_no_repository_counts_with_where_the_agent_started(alice, peer, tmp_path):
    assert [alice.start("x", path="**")] == alice.at(tmp_path).threads()
    one, two = peer("one", tmp_path / "plain"), peer("two", tmp_path / "plain")
    thread = one.start("y", path="docs/**")
    assert two.at(tmp_path / "plain/docs").threads() == [thread]
    assert peer("three", tmp_path / "apart").threads(subject_contains="y") == []


def test_a_subject_names_a_thread_in_any_case_with_spaces_or_hyphens(alice, bob):
    thread = alice.start("Auth refactor", path="**")
    assert bob.join("auth-REFACTOR")["thread"]["id"] == thread
    for subject in ("feat/café 100%", "42", "message", "inbox"):
        thread = alice.start(subject, path="**")
        assert bob.join(subject)["thread"]["id"] == thread


def test_an_ambiguous_subject_lists_only_candidates_that_the_caller_can_see(alice, bob, carol):
    first, second = alice.start("x", path="a/**"), alice.start("x", path="b/**")
    private = alice.start("x", "bob")
    detail = carol.join("x", expect=409)["detail"]
    assert [f"{thread} " in detail for thread in (first, second, private)] == [True, True, False]
    carol.join(second)
    assert carol.on("x", "POST", "messages", subject="mine")["thread"] == second


def test_starting_the_same_thread_again_returns_it(alice, bob, carol):
    assert alice.start("a b", "bob") == alice.start("A-B", "bob", "alice") == bob.start("a b", "alice")
    assert alice.start("a b", "bob") not in (carol.start("a b", "bob"), alice.start("a b", "bob", open=True))
    shared = alice.start("x", path="src/**")
    assert bob.start("x", path="./src/**") == alice.start("x", path="src/**") == shared
    assert alice.members(shared) == ["alice", "bob"]
