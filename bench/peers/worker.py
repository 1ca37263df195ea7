"""Runs one Python peer in a process of its own: worker.py sample|density JOB_JSON FILE

`sample` writes draws to FILE and `density` the points that it chose. Each prints its result as JSON.
"""

# mypy: disable-error-code="import-not-found,import-untyped"

import json
import os
import resource
import signal
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from job import Job

# Each variable is an array of chains by draws by its own shape.
Draws = Mapping[str, Any]


def prepare_stanli(job: Job) -> Callable[[], Draws]:
    import stanli

    model = stanli.Model(stan_file=job.program, data=job.data, fast_math=True)

    def sample() -> Draws:
        fit = model.sample(
            chains=job.chains,
            seed=job.seed,
            warmup=1000 if job.warmup is None else job.warmup,
            samples=job.draws,
            metric="dense_e" if job.correlated else "diag_e",
            refresh=0,
        )
        return {name: fit.draws(name) for name in fit.variables}

    return sample


def prepare_nutpie(job: Job) -> Callable[[], Draws]:
    import nutpie

    # nutpie.compile_stan_model builds the same library, but cannot keep it.
    model = nutpie.compile_stan.CompiledStanModel(
        code="",
        library=nutpie._lib.StanLibrary(job.program),
        dims={},
        _coords={},
        model_name=job.model,
        model=None,
        data=None,
    ).with_data(**json.loads(Path(job.data).read_text()))

    def sample() -> Draws:
        trace = nutpie.sample(
            model,
            chains=job.chains,
            cores=min(job.chains, len(os.sched_getaffinity(0))),
            seed=job.seed,
            tune=job.warmup,
            draws=job.draws,
            low_rank_modified_mass_matrix=job.correlated,
            save_warmup=False,
            progress_bar=False,
        )
        return {name: values.values for name, values in trace.posterior.items()}

    return sample


def prepare_jax(job: Job) -> Callable[[], Draws]:
    import jax_peers

    return jax_peers.prepare(job)


PREPARE = {
    "stanli": prepare_stanli,
    "nutpie": prepare_nutpie,
    "numpyro": prepare_jax,
    "blackjax": prepare_jax,
}


def write_draws(path: Path, job: Job, draws: Draws) -> None:
    """In as much of ArviZ's layout as `warpfrog summary` reads."""
    import h5py

    with h5py.File(path, "w") as file:
        posterior = file.create_group("posterior")
        for name, length in (("chain", job.chains), ("draw", job.draws)):
            posterior.create_dataset(name, data=range(length)).make_scale(name)
        for name, values in draws.items():
            axes = posterior.create_dataset(name, data=values).dims
            axes[0].attach_scale(posterior["chain"])
            axes[1].attach_scale(posterior["draw"])


def sample(job: Job, output: Path) -> dict[str, float]:
    run = PREPARE[job.peer](job)
    # The signal ends the process, even inside native code.
    signal.setitimer(signal.ITIMER_REAL, job.limit)
    start = time.time()
    draws = run()
    end = time.time()
    signal.setitimer(signal.ITIMER_REAL, 0)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    write_draws(output, job, draws)
    return {"start": start, "end": end, "megabytes": megabytes}


def density(job: Job, points: Path) -> object:
    import jax_peers

    return jax_peers.densities(job, points)


if __name__ == "__main__":
    task = {"sample": sample, "density": density}[sys.argv[1]]
    print(json.dumps(task(Job(**json.loads(sys.argv[2])), Path(sys.argv[3]))))
