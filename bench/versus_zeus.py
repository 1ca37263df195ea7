#!/usr/bin/env python3
"""Compares effective draws per second with zeus on line_fit.stan, on the same cores.

Needs `pip install zeus-mcmc arviz h5py`. zeus runs one ensemble on each core, from a ball around the
least-squares line. warpfrog starts from its defaults, and is asked for the ESS that zeus reached. Times hold
warm-up but not compilation or imports, and warpfrog's also its summary and its fit. The ESS is ArviZ's, of
the worst parameter: bulk, as in the other benchmarks, and the lower of bulk and tail.
"""

# mypy: disable-error-code="import-not-found,import-untyped,no-untyped-call"

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

import arviz
import h5py
import numpy as np
import zeus
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]

HERE = Path(__file__).resolve().parent
PARAMETERS = ("m", "b", "sigma")
LOWER = np.array([-10, -10, np.log(1e-5)])
UPPER = np.array([10, 10, np.log(100)])
ZEUS_WARMUP = 50
ZEUS_BLOCK = 50


@dataclass(frozen=True)
class Points:
    x: Array
    y: Array
    yerr: Array


@dataclass(frozen=True)
class Run:
    draws: Array  # [parameter, chain, draw]
    seconds: float

    def ess(self) -> Array:
        """Of the worst parameter: its bulk ESS, and the lower of that and its tail ESS."""
        bulk = [arviz.ess(draws, method="bulk") for draws in self.draws]
        tail = [arviz.ess(draws, method="tail", prob=(0.05, 0.95)) for draws in self.draws]
        return np.array([min(bulk), min(bulk + tail)])


def load_points(path: Path | None) -> Points:
    if path is not None:
        data = json.loads(path.read_text())
        return Points(*(np.array(data[name], dtype=float) for name in ("x", "y", "yerr")))
    random = np.random.default_rng(1)
    x, yerr = random.uniform(0, 10, 100), random.uniform(0.1, 0.8, 100)
    return Points(x, random.normal(1.3 * x - 0.4, np.hypot(yerr, 0.5)), yerr)


def log_density(walkers: Array, x: Array, y: Array, yerr_squared: Array) -> Array:
    """For rows of (m, b, log sigma), in which the prior is flat."""
    variance = yerr_squared + np.exp(2 * walkers[:, 2:])
    residual = y - (walkers[:, :1] * x + walkers[:, 1:2])
    value = -0.5 * (residual * residual / variance + np.log(variance)).sum(axis=1)
    inside = ((walkers > LOWER) & (walkers < UPPER)).all(axis=1)
    result: Array = np.where(inside, value, -np.inf)
    return result


def run_ensemble(points: Points, walkers: int, seconds: float, seed: int) -> Run:
    np.random.seed(seed)
    began = time.perf_counter()
    slope, intercept = np.polyfit(points.x, points.y, 1)
    scatter = np.std(points.y - slope * points.x - intercept)
    start = np.array([slope, intercept, np.log(scatter)]) + 0.01 * np.random.randn(walkers, 3)
    arguments = [points.x, points.y, points.yerr**2]
    sampler = zeus.EnsembleSampler(walkers, 3, log_density, args=arguments, vectorize=True, verbose=False)
    sampler.run_mcmc(start, ZEUS_WARMUP + ZEUS_BLOCK, progress=False)
    while time.perf_counter() - began < seconds:
        sampler.run_mcmc(None, ZEUS_BLOCK, progress=False)
    elapsed = time.perf_counter() - began
    draws = sampler.get_chain(discard=ZEUS_WARMUP).transpose(2, 1, 0)
    draws[2] = np.exp(draws[2])
    return Run(draws, elapsed)


def run_warpfrog(binary: Path, points: Points, options: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        data, fit = Path(folder, "data.json"), Path(folder, "fit.nc")
        columns = {name: values.tolist() for name, values in vars(points).items()}
        data.write_text(json.dumps({"N": len(points.x), **columns}))
        command = [str(binary), "sample", str(HERE / "line_fit.stan"), "--data", str(data), "--device", "cpu"]
        output = subprocess.check_output([*command, "--output", str(fit), "--json", *options])
        seconds = json.loads(output)["seconds"]
        with h5py.File(fit) as file:
            draws = np.array([file["posterior"][name] for name in PARAMETERS])
    return Run(draws, seconds["total"] - seconds["compile"])


def require_agreement(ours: Run, theirs: Run) -> None:
    gap = np.abs(ours.draws.mean(axis=(1, 2)) - theirs.draws.mean(axis=(1, 2))) / ours.draws.std(axis=(1, 2))
    if gap.max() > 0.1:
        sys.exit(f"the posterior means differ by {gap.max():.2f} sd")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=HERE.parent / "build" / "warpfrog")
    parser.add_argument("--data", type=Path, help="JSON with x, y and yerr (100 simulated points)")
    parser.add_argument("--cores", type=int, default=len(os.sched_getaffinity(0)), help="for each side (all)")
    parser.add_argument("--seconds", type=float, default=15, help="how long zeus runs (15)")
    parser.add_argument("--walkers", type=int, default=128, help="in each ensemble of zeus (128)")
    parser.add_argument("--repeats", type=int, default=3, help="runs of warpfrog, for a median (3)")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    points = load_points(arguments.data)
    with ProcessPoolExecutor(arguments.cores) as pool:
        job = partial(run_ensemble, points, arguments.walkers, arguments.seconds)
        ensembles = list(pool.map(job, range(arguments.cores)))
    sizes = np.array([run.ess() for run in ensembles])
    zeus_rates = (sizes / [[run.seconds] for run in ensembles]).sum(axis=0)
    target = sizes[:, 1].sum()
    print(f"{target:,.0f} effective draws, with --cores {arguments.cores}")
    print(f"{'':16}{'bulk ESS/s':>16}{'ratio':>8}{'bulk and tail':>16}{'ratio':>8}")

    def report(name: str, rates: Array) -> None:
        cells = (f"{rate:16,.0f}{ratio:8.0f}" for rate, ratio in zip(rates, rates / zeus_rates, strict=True))
        print(f"{name:16}{''.join(cells)}")

    report("zeus", zeus_rates)
    for sampler in ("slice", "nuts"):
        options = ["--sampler", sampler, "--threads", str(arguments.cores), "--ess", f"{target:.0f}"]
        rates = []
        for seed in range(arguments.repeats):
            run = run_warpfrog(arguments.binary, points, [*options, "--seed", str(seed)])
            require_agreement(run, ensembles[0])
            rates.append(run.ess() / run.seconds)
        report(f"warpfrog {sampler}", np.median(rates, axis=0))


if __name__ == "__main__":
    main()
