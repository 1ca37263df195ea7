"""Runs a command under a time limit, and measures it."""

import ctypes
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

PR_SET_CHILD_SUBREAPER = 36


class Failure(Exception):
    """Why a run has no figures. It goes into the report."""


@dataclass(frozen=True)
class Process:
    status: int
    output: str
    errors: str
    seconds: float
    cpu_seconds: float
    megabytes: float  # of the largest process

    @property
    def passed_limit(self) -> bool:
        return self.status == -signal.SIGALRM

    def require(self, *statuses: int) -> "Process":
        if self.status in statuses:
            return self
        if self.passed_limit:
            raise Failure(f"stopped after {self.seconds:.0f} s")
        lines = (self.errors.strip() or self.output.strip()).splitlines()
        raise Failure(lines[-1] if lines else f"exit status {self.status}")


def start(
    command: Sequence[object], environment: Mapping[str, str | Path], output: IO[str], errors: IO[str]
) -> int:
    """Linux counts a parent's memory in its child's peak. So a small process starts it, and we adopt it."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    launcher = ["setsid", "--fork", "sh", "-c", 'echo $$ >&0; exec "$@" </dev/null', "sh"]
    reader, writer = os.pipe()
    with open(reader) as pid, open(writer, "w") as pipe:
        words = [*launcher, *map(str, command)]
        subprocess.run(
            words, stdin=pipe, stdout=output, stderr=errors, env={**os.environ, **environment}, check=True
        )
        return int(pid.readline())


def run(command: Sequence[object], limit: float, environment: Mapping[str, str | Path] = {}) -> Process:
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        began = time.perf_counter()
        pid = start(command, environment, output, errors)
        alarm = threading.Timer(limit, os.killpg, (pid, signal.SIGALRM))
        alarm.start()
        try:
            _, status, usage = os.wait4(pid, 0)
        except KeyboardInterrupt:
            os.killpg(pid, signal.SIGTERM)
            raise
        finally:
            alarm.cancel()
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        return Process(
            os.waitstatus_to_exitcode(status),
            output.read(),
            errors.read(),
            seconds,
            usage.ru_utime + usage.ru_stime,
            usage.ru_maxrss / 1024,
        )
