"""The comparison's rules, which need none of the peers."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[2] / "bench/peers"))

from processes import run
from report import markdown
from results import Run, judge


def answer(peer, seconds=1, mean=0, sd=1):
    row = {"mean": mean, "sd": sd, "mcse_mean": 0.03, "mcse_sd": 0.02, "ess_bulk": 1000, "rhat": 1}
    return Run(peer, 4, 1000, seconds, seconds, 10, {"x": row}, converged=True)


def test_only_an_answer_that_another_engine_confirms_counts():
    runs = [answer("a"), answer("b", mean=0.1), answer("c", mean=1), answer("c", mean=1), answer("d", sd=2)]
    judge(runs)
    assert [run.confirmed for run in runs] == [True, True, False, False, False]
    assert "mean of x" in runs[2].fault
    assert "sd of x" in runs[4].fault


def test_a_stopped_peer_gives_a_bound_and_a_missing_one_its_reason():
    stopped, missing = Run("a", 4, 1000, 24, 30, 10, stopped=True), Run("b", fault="not installed")
    results = {
        "first": {"warpfrog": [answer("warpfrog")], "a": [answer("a", seconds=2)], "b": [missing]},
        "second": {"warpfrog": [answer("warpfrog")], "a": [stopped], "b": [answer("b", seconds=4)]},
    }
    lines = markdown(results, ["a", "b"], with_chains=False).splitlines()
    assert lines[4:7] == [
        "| first | 1,000 | 500, 2.00x | no result | 2.00x |",
        "| second | 1,000 | < 125, > 8.00x | 250, 4.00x | 4.00x |",
        "| geometric mean |  | > 4.00x | 4.00x (1 of 2) | 2.83x |",
    ]
    assert "- b on first: not counted: not installed" in lines


def test_a_process_is_stopped_at_its_limit_and_charged_only_its_own_memory():
    process = run(["sleep", 60], limit=0.05)
    assert process.passed_limit
    assert process.megabytes < 10
