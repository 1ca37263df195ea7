"""Stan programs compiled for CmdStan and nutpie. Each is built once, and its cost is kept beside it."""

import os
from dataclasses import dataclass
from pathlib import Path

from processes import Failure, run

LIMIT_SECONDS = 900


@dataclass(frozen=True)
class Build:
    path: Path
    seconds: float


@dataclass(frozen=True)
class Builder:
    variable: str  # names the folder with the makefile
    suffix: str
    flags: tuple[str, ...] = ()

    def build(self, program: Path, builds: Path) -> Build:
        if self.variable not in os.environ:
            raise Failure(f"not installed: ${self.variable} is not set")
        source = builds / self.variable.lower() / program.name
        target, cost = source.with_name(source.stem + self.suffix), source.with_suffix(".seconds")
        if not (cost.exists() and target.exists() and source.read_text() == program.read_text()):
            source.parent.mkdir(parents=True, exist_ok=True)
            cost.unlink(missing_ok=True)
            source.write_text(program.read_text())
            command = ["make", "-C", os.environ[self.variable], "STANCFLAGS=--O1", *self.flags, target]
            # The build is serial, so its CPU time is what a quiet machine would take.
            cost.write_text(str(run(command, LIMIT_SECONDS).require(0).cpu_seconds))
        return Build(target, float(cost.read_text()))


BUILDERS = {
    "cmdstan": Builder("CMDSTAN", ""),
    "nutpie": Builder("BRIDGESTAN", "_model.so", ("STAN_THREADS=true",)),
}
