"""Runs warpfrog and its peers side by side, and prints the comparison in Markdown.

The peers come from the Python that runs this. See docs/performance.md.
"""

import argparse
import hashlib
import importlib.metadata
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from engines import PATIENCE_SECONDS, Engines
from job import Job
from processes import run
from report import Results, markdown
from results import Run, judge
from simulate import simulate

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
MODELS = sorted(path.stem for path in HERE.glob("programs/*.stan"))
# With hundreds of parameters, learning their correlations costs more than it saves.
DIAGONAL = {"eight_schools", "item_response", "varying_intercepts", "varying_slopes", "volatility"}
PEERS = {"cpu": ["cmdstan", "nutpie", "stanli", "numpyro"], "gpu": ["numpyro", "blackjax"]}
JAX_PEERS = {"numpyro", "blackjax"}
DEFAULTS: dict[str, dict[str, object]] = {
    "cpu": {"device": "cpu", "chains": [4], "draws": 1000, "limit": 120},
    "gpu": {"device": "cuda", "chains": [64, 512, 4096], "draws": 200, "limit": 60},
}


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    def positive_number(text: str) -> float:
        if not kind(text) > 0:
            raise ValueError
        return kind(text)

    return positive_number


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add, count, amount = parser.add_argument, positive(int), positive(float)
    add("suite", choices=list(PEERS))
    add("--peers", nargs="+", metavar="NAME", help="; ".join(f"{s}: {' '.join(p)}" for s, p in PEERS.items()))
    add("--models", nargs="+", metavar="NAME", choices=MODELS, default=MODELS, help=" ".join(MODELS))
    add("--data-scale", type=amount, metavar="X", default=1.0, help="multiplies the observations (1)")
    add("--seed", type=count, metavar="N", default=1, help="for data and samplers (1)")
    add("--limit", type=amount, metavar="SECONDS", help="for a peer's warm-up and draws (cpu 120, gpu 60)")
    add("--chains", type=count, nargs="+", metavar="N", help="counts to try (cpu 4, gpu 64 512 4096)")
    add("--warmup", type=count, metavar="N", help="of a peer's chain (the peer's usual)")
    add("--draws", type=count, metavar="N", help="of a peer's chain (cpu 1000, gpu 200)")
    add("--diagonal", action="store_true", help="leave every peer with its default, diagonal metric")
    add("--precision", choices=["double", "single"], default="double", help="for the gpu suite (double)")
    add("--device", choices=["cpu", "cuda"], help="cpu tries out the gpu suite without a GPU")
    add("--warpfrog", type=Path, metavar="FILE", help="the program (the bundle's, or the build's)")
    add("--work", type=Path, metavar="DIR", default=ROOT / "build/peers", help="keeps builds and results")
    add("--reuse", action="store_true", help="take the peers' results from --work, where it has them")
    options = parser.parse_args()
    bundled = ROOT / "warpfrog"
    defaults = DEFAULTS[options.suite] | {"peers": PEERS[options.suite]}
    defaults["warpfrog"] = bundled if bundled.exists() else ROOT / "build/warpfrog"
    vars(options).update({name: value for name, value in defaults.items() if vars(options)[name] is None})
    if unknown := set(options.peers) - set(PEERS[options.suite]):
        parser.error(f"the {options.suite} suite has no peer {min(unknown)}")
    if options.suite == "cpu" and (options.precision, options.device) != ("double", "cpu"):
        parser.error("the cpu suite runs on the CPU in double precision")
    if not options.warpfrog.is_file():
        parser.error(f"{options.warpfrog} does not exist: build it, or give --warpfrog")
    options.work, options.warpfrog = options.work.resolve(), options.warpfrog.resolve()
    return options


def version(peer: str) -> str:
    if peer == "cmdstan":
        makefile = Path(os.environ.get("CMDSTAN", os.devnull), "makefile")
        found = re.search(r"CMDSTAN_VERSION *:= *(\S+)", makefile.read_text()) if makefile.exists() else None
        return found[1] if found else ""
    return next((package.version for package in importlib.metadata.distributions(name=peer)), "")


def setting(options: argparse.Namespace) -> str:
    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    hardware = f"{len(os.sched_getaffinity(0))} cores of {processor[1] if processor else os.uname().machine}"
    if options.device == "cuda" and shutil.which("nvidia-smi"):
        card = run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader", "--id=0"], PATIENCE_SECONDS)
        hardware = f"{card.output.strip()}, with {hardware}"
    names = options.peers + (["jax"] if JAX_PEERS & set(options.peers) else [])
    versions = [run([options.warpfrog, "--version"], PATIENCE_SECONDS).output.strip()]
    versions += [f"{name} {version(name) or '(not installed)'}" for name in names]
    return f"    python {shlex.join(sys.argv)}\n\n{hardware}; {', '.join(versions)}.\n"


class Comparison:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.engines = Engines(options.warpfrog, options.device, options.work)
        (options.work / "results").mkdir(parents=True, exist_ok=True)

    def runs(self, model: str) -> dict[str, list[Run]]:
        job = self._job(model)
        # On a GPU warpfrog, like its peers, is taken at its best number of chains. Zero leaves it the choice.
        counts = [0, *self.options.chains] if job.suite == "gpu" else [0]
        runs = {"warpfrog": [self._measure(replace(job, chains=chains)) for chains in counts]}
        runs |= {peer: list(self._peer_runs(replace(job, peer=peer))) for peer in self.options.peers}
        judge(run for attempts in runs.values() for run in attempts)
        return runs

    def _job(self, model: str) -> Job:
        options = self.options
        data = options.work / f"{model}-{options.seed}-{options.data_scale:g}.json"
        data.write_text(json.dumps(simulate(model, options.seed, options.data_scale)))
        return Job(
            peer="warpfrog",
            model=model,
            program=str(HERE / f"programs/{model}.stan"),
            data=str(data),
            chains=0,
            warmup=options.warmup,
            draws=options.draws,
            correlated=not options.diagonal and model not in DIAGONAL,
            suite=options.suite,
            precision=options.precision,
            seed=options.seed,
            limit=options.limit,
        )

    def _peer_runs(self, job: Job) -> Iterator[Run]:
        fault = "" if version(job.peer) else "not installed"
        if not fault and job.peer in JAX_PEERS:
            model = replace(job, peer="jax", warmup=None, draws=0, correlated=False, limit=0)
            fault = self._remembered(model, lambda: {"fault": self.engines.density_fault(model)})["fault"]
        if fault:
            yield Run(job.peer, fault=fault)
            return
        for chains in sorted(self.options.chains):
            yield (result := self._peer_run(replace(job, chains=chains)))
            if result.fault and result.summary:
                # One bad start should not put a peer out of the comparison.
                yield (result := self._peer_run(replace(job, chains=chains, seed=job.seed + 1)))
            if result.stopped:
                return

    def _peer_run(self, job: Job) -> Run:
        return Run(**self._remembered(job, lambda: asdict(self._measure(job))))

    def _measure(self, job: Job) -> Run:
        print(f"{job.model}: {job.peer}", end="", file=sys.stderr, flush=True)
        result = self.engines.measure(job)
        outcome = "stopped" if result.stopped else result.fault or f"ESS {result.ess:.0f}"
        print(f", {result.chains} chains, {result.seconds:.2f} s: {outcome}", file=sys.stderr)
        return result

    def _remembered(self, job: Job, compute: Callable[[], dict[str, Any]]) -> dict[str, Any]:
        program = Path(job.program).read_text()
        key = repr((replace(job, program=program), self.options.device, version(job.peer)))
        path = (
            self.options.work
            / f"results/{job.model}-{job.peer}-{hashlib.sha1(key.encode()).hexdigest()}.json"
        )
        if self.options.reuse and path.exists():
            return dict(json.loads(path.read_text()))
        result = compute()
        # A peer that could not run may have been repaired by the next time.
        if result.get("summary") or not result["fault"]:
            path.write_text(json.dumps(result))
        return result


def main() -> None:
    options = parse_options()
    comparison = Comparison(options)
    results: Results = {model: comparison.runs(model) for model in options.models}
    print(setting(options))
    print(markdown(results, options.peers, with_chains=options.suite == "gpu" or len(options.chains) > 1))


if __name__ == "__main__":
    main()
