#!/usr/bin/env python3
"""Times `summary` and `loo` against ArviZ and R's posterior and loo, on the same draws and cores.

Run it with a Python that has ArviZ, or name one with --python. warpfrog's time is that of its whole process,
from reading the file to printing JSON. A peer's time leaves out its start and its reading. The exit status is
1 if the answers differ, or if warpfrog is less than --ratio times as fast as the faster peer.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CHAINS, DRAWS = 4, 1000

# Autocorrelated parameters, and the log-likelihood of a normal model with heavy-tailed data.
SIMULATE = """
import sys, arviz, numpy as np
chains, draws, parameters, observations = map(int, sys.argv[1:])
rng = np.random.default_rng(1)
x = rng.normal(size=(chains, draws, parameters + 2))
for t in range(1, draws):
    x[:, t] = 0.3 * x[:, t - 1] + 0.91**0.5 * x[:, t]
theta, mu, log_sigma = x[..., 2:], 0.05 * x[..., :1], 0.03 * x[..., 1:2]
log_lik = -0.5 * ((rng.standard_t(8, observations) - mu) / np.exp(log_sigma)) ** 2 - log_sigma - 0.919
arviz.from_dict({"theta": theta}).to_netcdf("summary.nc", compress=False)
arviz.from_dict({"mu": mu}, log_likelihood={"y": log_lik}).to_netcdf("loo.nc", compress=False)
for name, values in ("summary", theta), ("loo", log_lik):
    np.ascontiguousarray(values.transpose(2, 0, 1)).tofile(name + ".bin")
"""

# ArviZ takes one r_eff for all observations, from the posterior, which is less work and moves k a little.
ARVIZ = """
import json, sys, time, arviz
arviz.rcParams["data.load"] = "eager"
fit = arviz.from_netcdf(sys.argv[1] + ".nc")
start = time.perf_counter()
if sys.argv[1] == "summary":
    table = arviz.summary(fit, round_to="none").rename(columns={"r_hat": "rhat"})
    answers = {key: list(table[key]) for key in ("mean", "sd", "ess_bulk", "ess_tail", "rhat", "mcse_mean")}
else:
    answers = {"elpd_loo": arviz.loo(fit, pointwise=True).loo_i.values.tolist()}
print(json.dumps({"seconds": time.perf_counter() - start, "answers": answers}))
"""

R = """
arguments <- commandArgs(TRUE)
numbers <- as.integer(arguments[-1])
cores <- numbers[3]
file <- paste0(arguments[1], ".bin")
x <- readBin(file, "double", file.size(file) / 8)
dim(x) <- c(numbers[2], numbers[1], length(x) / numbers[1] / numbers[2])
invisible(lapply(c("posterior", "loo"), loadNamespace))
start <- Sys.time()
if (arguments[1] == "summary") {
  answers <- as.list(posterior::summarise_draws(posterior::as_draws_array(x), "mean", "sd", "median",
    "quantile2", "ess_bulk", "ess_tail", "rhat", "mcse_mean", "mcse_sd", .cores = cores))[-1]
  answers$q50 <- answers$median
  answers$median <- NULL
} else {
  fit <- loo::loo(x, r_eff = loo::relative_eff(exp(x), cores = cores), cores = cores)
  answers <- list(elpd_loo = fit$pointwise[, "elpd_loo"], p_loo = fit$pointwise[, "p_loo"],
    mcse = fit$pointwise[, "mcse_elpd_loo"], pareto_k = fit$diagnostics$pareto_k, ess = fit$diagnostics$n_eff)
}
seconds <- as.numeric(Sys.time() - start, units = "secs")
result <- list(seconds = jsonlite::unbox(seconds), answers = lapply(answers, as.numeric))
cat(jsonlite::toJSON(result, digits = NA))
"""


@dataclass(frozen=True)
class Result:
    seconds: float
    answers: dict[str, list[float]]


def output_of(command: list[object], folder: Path) -> bytes:
    process = subprocess.run([str(word) for word in command], cwd=folder, capture_output=True)
    if process.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{process.stderr.decode()}")
    return process.stdout


def run_warpfrog(binary: Path, task: str, device: str, folder: Path) -> Result:
    """The median of three runs."""
    times = []
    for _ in range(3):
        start = time.perf_counter()
        text = output_of([binary, task, f"{task}.nc", "--device", device, "--json"], folder)
        times.append(time.perf_counter() - start)
    result = json.loads(text)
    if task == "loo":
        return Result(sorted(times)[1], result["pointwise"])
    rows = list(result["summary"].values())
    return Result(sorted(times)[1], {key: [row[key] for row in rows] for key in rows[0]})


def disagreements(ours: Result, theirs: Result, tolerance: float) -> list[str]:
    def agree(a: float, b: float) -> bool:
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance / 100)

    return [
        key
        for key, values in theirs.answers.items()
        if not all(agree(a, b) for a, b in zip(ours.answers[key], values, strict=True))
    ]


def compare(task: str, title: str, options: argparse.Namespace, folder: Path) -> bool:
    cores = len(os.sched_getaffinity(0))
    ours = run_warpfrog(options.binary.resolve(), task, options.device, folder)
    print(f"{title}, {CHAINS} x {DRAWS} draws, {cores} cores\n  warpfrog {ours.seconds:8.3f} s", flush=True)
    peers: list[tuple[str, list[object], float]] = [
        ("ArviZ", [options.python, "-W", "ignore", "-c", ARVIZ, task], 1e-2),
        ("R", [options.rscript, "peer.R", task, CHAINS, DRAWS, cores], 1e-6),
    ]
    passed = True
    for name, command, tolerance in peers:
        theirs = Result(**json.loads(output_of(command, folder)))
        wrong = disagreements(ours, theirs, tolerance)
        ratio = theirs.seconds / ours.seconds
        verdict = f"DIFFERENT {', '.join(wrong)}" if wrong else f"answers agree to {tolerance:g}"
        print(f"  {name:8} {theirs.seconds:8.3f} s  {ratio:6.1f}x  {verdict}", flush=True)
        passed &= not wrong and ratio >= options.ratio
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=Path(__file__).parent.parent / "build/warpfrog")
    parser.add_argument("--python", default=sys.executable, help="a Python with ArviZ 0.x")
    parser.add_argument("--rscript", default="Rscript", help="an R with posterior, loo and jsonlite")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--parameters", type=int, default=1000)
    parser.add_argument("--observations", type=int, default=10000)
    parser.add_argument("--ratio", type=float, default=10)
    options = parser.parse_args()
    # The peers run in another folder. A virtual environment's Python is a link, which must not be followed.
    options.python, options.rscript = (
        os.path.abspath(program) if os.sep in program else program
        for program in (options.python, options.rscript)
    )
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "peer.R").write_text(R)
        sizes = [CHAINS, DRAWS, options.parameters, options.observations]
        output_of([options.python, "-W", "ignore", "-c", SIMULATE, *sizes], folder)
        passed = [
            compare("summary", f"summary of {options.parameters} parameters", options, folder),
            compare("loo", f"loo of {options.observations} observations", options, folder),
        ]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
