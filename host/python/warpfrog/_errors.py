class Error(Exception):
    """The base of warpfrog's exceptions. The message is the command's, with options spelt as keywords."""


class UserError(Error, ValueError):
    """A fault in the program, the data or the options, or no valid starting point."""


class MachineError(Error, RuntimeError):
    """A fault of the device, the compiler or the disk."""


class DiagnosticWarning(UserWarning):
    """Something in a result deserves a look, such as a high Pareto k or a few divergences."""


class ConvergenceWarning(DiagnosticWarning):
    """The chains have not converged, so their numbers are not to be trusted."""


for _kind in (Error, UserError, MachineError, DiagnosticWarning, ConvergenceWarning):
    _kind.__module__ = "warpfrog"
