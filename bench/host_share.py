"""Measures the host's share of a large run on a GPU, against the stand-in driver.

It says nothing of a GPU's speed. Run `scripts/build all` first.

Usage: python3 bench/host_share.py [--chains N] [--program PATH] [OPTIONS OF sample]
"""

import argparse
import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PARAMETERS = 100  # of the model
NOT_CONVERGED = 3


def run(program: Path, libraries: Path, options: list[str]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The run's own JSON, and the stand-in's counts."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "counts.json"
        variables = {
            "LD_LIBRARY_PATH": libraries,
            "WARPFROG_CUDA_PATH": libraries,
            "XDG_CACHE_HOME": libraries / "cache",
            "STAND_IN_REPORT": report,
        }
        command = [program, "sample", ROOT / "bench/stand_in/normal.stan", "--device", "cuda", "--seed", "1"]
        process = subprocess.run(
            [*map(str, command), "--output", f"{folder}/fit.nc", "--json", *options],
            env=os.environ | {name: str(path) for name, path in variables.items()},
            stdout=subprocess.PIPE,
            check=False,
        )
        if process.returncode not in (0, NOT_CONVERGED):
            raise SystemExit(f"{program} ended with status {process.returncode}")
        return json.loads(process.stdout), json.loads(report.read_text())


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.1f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--chains", default="65536")
    parser.add_argument("--program", type=Path, default=ROOT / "build/warpfrog_stand_in")
    parser.add_argument("--libraries", type=Path, default=ROOT / "build/stand-in")
    parser.add_argument("--threads", default="1")
    # The stand-in's slow kernels would make checkpoints due that a GPU's would not.
    parser.add_argument("--checkpoint-every", default="1e6")
    given, options = parser.parse_known_args()
    options += [
        "--chains",
        given.chains,
        "--threads",
        given.threads,
        "--checkpoint-every",
        given.checkpoint_every,
    ]
    fit, counts = run(given.program, given.libraries, options)

    kept = fit["chains"] * fit["draws"] * PARAMETERS * 8
    rows = {
        "copied in warm-up": megabytes(counts["warmup_bytes"]),
        "copied in sampling": f"{megabytes(counts['sampling_bytes'])}, "
        f"{counts['sampling_bytes'] / kept:.2f} times the {megabytes(kept)} of kept draws",
        "copied to the host": f"{megabytes(counts['downloaded_bytes'])}, "
        f"{megabytes(counts['downloaded_pinned_bytes'])} of it into pinned memory",
        "allocations": f"{counts['allocations']} on the card, of {megabytes(counts['allocated_bytes'])}, "
        f"and {counts['pinned_allocations']} pinned",
        "launches": f"{counts['launches']}, among {counts['calls']} counted calls",
        "host's time between launches": f"{counts['host_seconds_between_launches']:.2f} CPU seconds "
        "on the thread that launches",
        "and meanwhile": f"{counts['background_seconds']:.2f} on other threads, "
        f"and {counts['copy_seconds']:.2f} in the stand-in's copies",
    }
    print(
        f"The host's share of {fit['chains']:,} chains of {PARAMETERS} parameters and {fit['draws']} draws."
    )
    print("No kernel ran on a GPU, so this is not the speed of one.\n")
    for label, value in rows.items():
        print(f"{label:30}{value}")


if __name__ == "__main__":
    main()
