"""MCMC for Stan programs with many chains, on a CPU or a GPU.

    fit = warpfrog.sample("model.stan", data={"N": 3, "y": [0, 1, 1]})
    arviz.summary(fit)

Each command of the `warpfrog` program is a function here, and its options are keyword arguments.
"""

from warpfrog._commands import (
    bench,
    check,
    compare,
    density,
    diagnose,
    doctor,
    export,
    grid,
    loo,
    predict,
    prior,
    report,
    resume,
    sample,
    summary,
)
from warpfrog._core import version as __version__
from warpfrog._errors import ConvergenceWarning, DiagnosticWarning, Error, MachineError, UserError
from warpfrog._fit import Fit, add_groups
from warpfrog._model import Model
from warpfrog._result import Report, Result

__all__ = [
    "ConvergenceWarning",
    "DiagnosticWarning",
    "Error",
    "Fit",
    "MachineError",
    "Model",
    "Report",
    "Result",
    "UserError",
    "__version__",
    "add_groups",
    "bench",
    "check",
    "compare",
    "density",
    "diagnose",
    "doctor",
    "export",
    "grid",
    "loo",
    "predict",
    "prior",
    "report",
    "resume",
    "sample",
    "summary",
]
