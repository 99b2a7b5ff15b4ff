import pytest

from benchmarks.soak import Plan, soak


@pytest.mark.timeout(500)
def test_a_short_soak_does_no_harm(make_coral):
    coral = make_coral()
    coral.expects_tracebacks = True
    done, harm = soak(coral, Plan(seed=1, agents=12, kills=3, messages=300))
    assert {name: cases for name, cases in harm.items() if cases} == {}
    assert min(done.values()) > 0
