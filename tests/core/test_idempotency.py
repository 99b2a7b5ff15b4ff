import pytest

from core.errors import Conflict, Invalid
from core.idempotency import Attempt


def attempt():
    return Attempt("caller", "key", b"request")


def test_a_write_outside_a_transaction_refuses_its_twin_and_then_answers_it(db):
    def write():
        with pytest.raises(Conflict, match="still running"):
            attempt().run(pytest.fail)
        return {"ok": True}

    assert attempt().run(write) == attempt().run(pytest.fail) == {"ok": True}


def test_a_refused_one_frees_its_key(db):
    def refuse():
        raise Invalid("no", "No.")

    with pytest.raises(Invalid):
        attempt().run(refuse)
    assert attempt().run(lambda: ["again"]) == ["again"]
