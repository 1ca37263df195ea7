"""One call of a service: setting the options of its request, and waiting for its end."""

import logging
import os
import pathlib
import sys
import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

from warpfrog import _core
from warpfrog._errors import ConvergenceWarning, DiagnosticWarning, UserError
from warpfrog._inputs import as_list, as_word, is_path, set_arrays, set_data
from warpfrog._progress import ProgressLine

_POLL_SECONDS = 0.1
# After Ctrl-C, work that has nothing to save gets this long to stop, and is then left to end by itself.
_STOP_SECONDS = 0.5

logger = logging.getLogger("warpfrog")


class Outcome(NamedTuple):
    json: str
    table: str
    warnings: list[str]
    converged: bool
    stop_advice: str
    files: list[pathlib.Path]
    page: str


def _set_program(request: _core.Request, option: str, model: Any) -> None:
    if not is_path(model):
        raise UserError(f"a model is a path or the text of a program, not a {type(model).__name__}")
    if isinstance(model, str) and ("{" in model or "\n" in model) and not os.path.exists(model):
        request.set("include_path", b".")
        request.set(option, model.encode(errors="replace").decode())
    else:
        _set_value(request, option, model)


def _set_value(request: _core.Request, option: str, value: Any) -> None:
    if isinstance(value, Mapping):
        set_arrays(request, option, value)
    else:
        request.set(option, value if isinstance(value, bool | float | _core.MemoryFit) else as_word(value))


def set_options(
    request: _core.Request, data: Any = None, columns: Any = None, **options: Any
) -> _core.Request:
    """None leaves an option to the engine, a list repeats its option, and a dict holds arrays by name."""
    programs = {option: options.pop(option) for option in ("model", "program") if option in options}
    for option, value in options.items():
        for each in as_list(value):
            _set_value(request, option, each)
    for option, program in programs.items():
        if program is not None or option == "model":
            _set_program(request, option, program)
    set_data(request, data, columns)
    return request


def _warn(message: str, kind: type[Warning]) -> None:
    """Warns at the user's line, however deep in the package this is."""
    frame, level = sys._getframe(), 1
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, kind, stacklevel=level)


def wait(job: _core.Job, progress: bool | None = None) -> Outcome:
    line = ProgressLine(progress)

    def tell_notes() -> None:
        for note in job.take_notes():
            line.show("")
            logger.warning("note: %s", note)

    try:
        while not job.wait(_POLL_SECONDS):
            tell_notes()
            line.show(job.progress())
    except BaseException:
        job.stop()
        # Running chains get time to save their draws, unless Ctrl-C comes again.
        while not job.wait(_STOP_SECONDS) and job.has_chains():
            line.show("saving the run")
        raise
    finally:
        line.show("")
        tell_notes()
    outcome = Outcome(*job.result())
    if not outcome.converged:
        _warn("\n".join(["The chains have not converged.", *outcome.warnings]), ConvergenceWarning)
    elif outcome.warnings:
        _warn("\n".join(outcome.warnings), DiagnosticWarning)
    return outcome


def run(command: str, /, **options: Any) -> Outcome:
    return wait(set_options(_core.make_request(command), **options).start(True))
