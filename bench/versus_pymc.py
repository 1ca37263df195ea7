#!/usr/bin/env python3
"""Compares warpfrog with PyMC on a normal mixture that has an integer label for each observation.

The figure is the bulk ESS of the worst continuous parameter per second of wall time, with warm-up and
without compilation. warpfrog's time also covers its summaries and its fit. PyMC runs one chain on each
core, with the step methods that it chooses itself. Run this with a Python that has PyMC installed.
"""

import argparse
import importlib
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
CONTINUOUS = ("p", "means", "sigma")


@dataclass(frozen=True)
class Result:
    ess: float
    seconds: float
    means: list[float]

    @property
    def rate(self) -> float:
        return self.ess / self.seconds


def run_warpfrog(binary: Path, data: Path, cores: int, seed: int) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        command = [binary, "sample", ROOT / "models/examples/labels.stan", "--data", data, "--json"]
        command += ["--output", Path(folder, "fit.nc"), "--device", "cpu"]
        command += ["--threads", str(cores), "--seed", str(seed)]
        run = json.loads(subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout)
    summary = run["summary"]
    return Result(
        ess=min(row["ess_bulk"] for name, row in summary.items() if name.split("[")[0] in CONTINUOUS),
        seconds=run["seconds"]["total"] - run["seconds"]["compile"],
        means=[row["mean"] for name, row in summary.items() if name.startswith("means[")],
    )


class DrawClock:
    """Times PyMC from its first draw to its last, which leaves out compiling and starting processes."""

    def __init__(self) -> None:
        self.times: list[float] = []

    def __call__(self, **_: Any) -> None:
        self.times.append(time.perf_counter())

    @property
    def seconds(self) -> float:
        return self.times[-1] - self.times[0]


def run_pymc(data: Path, cores: int, warmup: int, draws: int) -> Result:
    pm, az, np = (importlib.import_module(name) for name in ("pymc", "arviz", "numpy"))
    values = json.loads(data.read_text())
    y, components = np.array(values["y"]), values["K"]
    clock = DrawClock()
    with pm.Model():
        p = pm.Dirichlet("p", np.ones(components))
        # A start near the answer, which warpfrog does not get, lets a short warm-up do.
        start = np.quantile(y, np.linspace(0.05, 0.6, components))
        ordered = pm.distributions.transforms.ordered
        means = pm.Normal("means", y.mean(), 10, shape=components, transform=ordered, initval=start)
        sigma = pm.HalfNormal("sigma", 10, initval=y.std())
        nearest = np.abs(y[:, None] - start).argmin(axis=1)
        z = pm.Categorical("z", p, shape=len(y), initval=nearest)
        pm.Normal("y", means[z], sigma, observed=y)
        fit = pm.sample(
            draws,
            tune=warmup,
            chains=cores,
            cores=cores,
            random_seed=1,
            callback=clock,
            progressbar=False,
            compute_convergence_checks=False,
        )
    ess = az.ess(fit, var_names=list(CONTINUOUS), method="bulk")
    return Result(
        ess=min(float(ess[name].min()) for name in CONTINUOUS),
        seconds=clock.seconds,
        means=fit.posterior["means"].mean(("chain", "draw")).values.tolist(),
    )


def describe(name: str, result: Result) -> str:
    means = ", ".join(f"{mean:.2f}" for mean in result.means)
    return f"{name:9} {result.rate:9.1f} ESS/s: {result.ess:.0f} in {result.seconds:.2f} s, means {means}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT / "models/examples/labels.json", help="N, K and y")
    parser.add_argument("--warpfrog", type=Path, default=ROOT / "build/warpfrog")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--warmup", type=int, default=1000, help="PyMC's warm-up for each chain")
    parser.add_argument("--draws", type=int, default=1000, help="PyMC's draws for each chain")
    options = parser.parse_args()

    runs = [run_warpfrog(options.warpfrog, options.data, options.cores, seed) for seed in range(1, 6)]
    median = statistics.median_low(run.rate for run in runs)
    ours = next(run for run in runs if run.rate == median)
    print(describe("warpfrog", ours), f"(the median of {len(runs)} seeds)", flush=True)
    theirs = run_pymc(options.data, options.cores, options.warmup, options.draws)
    print(describe("PyMC", theirs))
    print(f"ratio {ours.rate / theirs.rate:.0f} on {options.cores} cores")


if __name__ == "__main__":
    main()
