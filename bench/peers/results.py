"""What a run measured, and whether it counts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

MIXED_RHAT = 1.05
ENOUGH_ESS = 400
# Two answers agree within this many standard errors, plus a share of the sd for rounding and solver error.
STANDARD_ERRORS = 6
SLACK = 0.01

Summary = dict[str, dict[str, float]]


@dataclass
class Run:
    peer: str
    chains: int = 0
    draws: int = 0  # of all chains
    seconds: float = 0  # warm-up and sampling
    cold_seconds: float = 0
    megabytes: float = 0
    summary: Summary = field(default_factory=dict)
    converged: bool = False  # of the run that `cold_seconds` timed
    stopped: bool = False  # by the time limit, so that its figures are bounds
    confirmed: bool = False  # by another engine
    fault: str = ""  # why it does not count

    @property
    def ess(self) -> float:
        if self.stopped:
            return self.draws * math.log10(self.draws)  # the most that the estimator ever gives
        return min(row["ess_bulk"] for row in self.summary.values())

    @property
    def rhat(self) -> float:
        return max(row["rhat"] for row in self.summary.values())


def varying_parameters(summary: dict[str, dict[str, float | str | None]]) -> Summary:
    """From warpfrog's JSON, with an undefined R-hat as infinite and any other undefined statistic as zero."""
    keys = ("mean", "sd", "mcse_mean", "mcse_sd", "ess_bulk")
    return {
        name: {key: float(row[key] or 0) for key in keys} | {"rhat": float(row["rhat"] or "inf")}
        for name, row in summary.items()
        if not name.endswith("__") and not float(row["sd"] or 0) <= 1e-6
    }


def disagreement(ours: Summary, theirs: Summary) -> str:
    if ours.keys() != theirs.keys():
        return f"whether {min(ours.keys() ^ theirs.keys())} varies"
    for name, a in ours.items():
        for key in ("mean", "sd"):
            b = theirs[name]
            allowed = STANDARD_ERRORS * math.hypot(a[f"mcse_{key}"], b[f"mcse_{key}"]) + SLACK * b["sd"]
            if not abs(a[key] - b[key]) <= allowed:
                return f"the {key} of {name}: {a[key]:.4g} against {b[key]:.4g}"
    return ""


def mixing_fault(run: Run) -> str:
    if not run.summary:
        return "the chains never moved"
    return "" if run.rhat <= MIXED_RHAT else f"the chains did not mix: R-hat {run.rhat:.2f}"


def judge(runs: Iterable[Run]) -> None:
    """An answer is right if a run of another engine confirms it, so that no engine is its own judge."""
    answers = [run for run in runs if not run.fault and not run.stopped]
    for run in answers:
        others = [(o.peer, disagreement(run.summary, o.summary)) for o in answers if o.peer != run.peer]
        run.confirmed = any(not difference for _, difference in others)
        if others and not run.confirmed:
            run.fault = "differs from {} in {}".format(*others[0])
