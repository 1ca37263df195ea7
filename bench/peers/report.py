"""The comparison in Markdown."""

import math
import statistics
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from results import ENOUGH_ESS, Run

# For each model, each engine's runs.
Results = dict[str, dict[str, list[Run]]]


@dataclass(frozen=True)
class Figure:
    value: float
    is_bound: bool  # the engine's true figure is worse than this


@dataclass(frozen=True)
class Measure:
    title: str
    of: Callable[[Run], Figure]
    more_is_better: bool

    def merit(self, figure: Figure) -> float:
        return figure.value if self.more_is_better else 1 / figure.value

    def best(self, runs: Iterable[Run]) -> Run | None:
        """A bound that beats every finished run wins, which keeps the ratios on the safe side."""
        return max((run for run in runs if not run.fault), key=lambda r: self.merit(self.of(r)), default=None)

    def cell(self, run: Run | None, with_chains: bool) -> str:
        if run is None:
            return "no result"
        figure = self.of(run)
        sign = ("< " if self.more_is_better else "> ") if figure.is_bound else ""
        return sign + number(figure.value) + (f" ({run.chains})" if with_chains else "")

    def advantage(self, ours: Run | None, theirs: Run | None) -> Figure | None:
        if ours is None or theirs is None or self.of(ours).is_bound:
            return None
        return Figure(self.merit(self.of(ours)) / self.merit(self.of(theirs)), self.of(theirs).is_bound)


MEASURES = (
    Measure(
        "Effective draws per second, with warm-up",
        lambda run: Figure(run.ess / run.seconds, run.stopped),
        more_is_better=True,
    ),
    Measure(
        "Seconds to a converged answer, with a cold cache",
        lambda run: Figure(run.cold_seconds, not run.converged),
        more_is_better=False,
    ),
    Measure("Peak memory in MiB", lambda run: Figure(run.megabytes, run.stopped), more_is_better=False),
)


def number(value: float) -> str:
    """Three significant digits."""
    decimals = 2 - math.floor(math.log10(value))
    return f"{round(value, decimals):,.{max(decimals, 0)}f}"


def ratio_cell(ratio: Figure | None) -> str:
    return "" if ratio is None else f"{'> ' if ratio.is_bound else ''}{number(ratio.value)}x"


def mean_cell(ratios: Sequence[Figure | None]) -> str:
    known = [ratio for ratio in ratios if ratio]
    if not known:
        return ""
    mean = Figure(statistics.geometric_mean(r.value for r in known), any(r.is_bound for r in known))
    return ratio_cell(mean) + (f" ({len(known)} of {len(ratios)})" if len(known) < len(ratios) else "")


def table(measure: Measure, results: Results, peers: Sequence[str], with_chains: bool) -> str:
    """A peer's cell has its figure and warpfrog's advantage over it."""
    rows = [["model", "warpfrog", *peers, "over the best"], ["---"] + ["---:"] * (len(peers) + 2)]
    ratios = []
    for model, runs in results.items():
        ours = measure.best(runs["warpfrog"])
        theirs = [measure.best(runs[peer]) for peer in peers]
        best = measure.best(run for run in theirs if run)
        ratios.append([measure.advantage(ours, run) for run in (*theirs, best)])
        cells = [
            ", ".join(filter(None, (measure.cell(run, with_chains), ratio_cell(ratio))))
            for run, ratio in zip(theirs, ratios[-1], strict=False)
        ]
        rows.append([model, measure.cell(ours, with_chains), *cells, ratio_cell(ratios[-1][-1])])
    rows.append(["geometric mean", "", *map(mean_cell, zip(*ratios, strict=True))])
    return f"### {measure.title}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def remark(run: Run) -> str:
    if run.fault:
        return f"not counted: {run.fault}"
    if run.stopped:
        return "stopped at the time limit"
    if not run.confirmed:
        return "no other engine had an answer to confirm it"
    if run.converged:
        return ""
    return "its cold run did not converge" if run.peer == "warpfrog" else f"its ESS stayed under {ENOUGH_ESS}"


def remarks(results: Results, with_chains: bool) -> str:
    cases: dict[tuple[str, str], list[str]] = {}
    for model, engines in results.items():
        for run in (run for runs in engines.values() for run in runs if remark(run)):
            case = f"{model} ({run.chains})" if with_chains and run.chains else model
            cases.setdefault((run.peer, remark(run)), []).append(case)
    return "".join(
        f"- {peer} on {', '.join(names)}: {text}\n" for (peer, text), names in sorted(cases.items())
    )


def markdown(results: Results, peers: Sequence[str], with_chains: bool) -> str:
    tables = [table(measure, results, peers, with_chains) for measure in MEASURES]
    return "\n".join([*tables, remarks(results, with_chains)]).rstrip()
