"""The commands. A function spells out only the arguments that take Python's own types."""

import contextlib
import functools
import inspect
import numbers
import pathlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ParamSpec, TypeVar

from numpy.typing import ArrayLike

from warpfrog import _core
from warpfrog._call import Outcome, logger, run, set_options, wait
from warpfrog._errors import Error, UserError
from warpfrog._fit import Fit
from warpfrog._groups import SUMMARISED, as_fits, as_named_fits
from warpfrog._inputs import as_list, is_path, stacked
from warpfrog._result import Report, Result, read_fit
from warpfrog._types import Data, Draws, NamedDraws, Path, Values

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")


def _command(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Replaces `**options` by the options of the engine's table, in the signature and the docstring."""
    declared = inspect.signature(function)
    parameters = {name: each for name, each in declared.parameters.items() if name != "options"}
    text = inspect.getdoc(function) or ""
    text += "" if "Args:" in text else "\n\nArgs:"
    for name, annotation, description in _core.keywords_of(function.__name__):
        default = False if annotation == "bool" else None
        keyword = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
        )
        parameters.setdefault(name, keyword)
        text += "" if f" {name}: " in text else f"\n    {name}: {description}."
    signature = declared.replace(parameters=list(parameters.values()))

    @functools.wraps(function)
    def checked(*given: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
        if unknown := keywords.keys() - parameters.keys():
            raise TypeError(f"{function.__name__}() got an unexpected keyword argument {min(unknown)!r}")
        return function(*given, **keywords)

    checked.__dict__["__signature__"], checked.__doc__ = signature, text
    return checked


def _result(command: str, /, keep_draws: bool = False, **options: Any) -> Result:
    if keep_draws and options.get("output") is None:
        options["output"] = _core.make_fit("draws")
    result = Result(*run(command, **options)[:2])
    result._draws = read_fit(options["output"]) if keep_draws else None
    return result


def _run_chains(command: str, progress: bool | None, **options: Any) -> Fit:
    job = set_options(_core.make_request(command), **options).start(False)
    try:
        files = wait(job, progress).files
    except KeyboardInterrupt as interrupt:
        with contextlib.suppress(Error):
            if job.wait(0):
                _hand_over(interrupt, Outcome(*job.result()), options["output"])
        raise
    return read_fit(files[0] if files else options["fit"])


def _hand_over(interrupt: KeyboardInterrupt, outcome: Outcome, output: Path | None) -> None:
    if isinstance(output, _core.MemoryFit) and outcome.files:
        interrupt.fit = read_fit(output)  # type: ignore[attr-defined]
        logger.warning(
            "The draws so far are the attribute `fit` of this KeyboardInterrupt: at a prompt, "
            "sys.last_value.fit. warpfrog.resume continues them."
        )
    elif outcome.stop_advice:
        logger.warning("%s", outcome.stop_advice)


@_command
def sample(
    model: Path,
    data: Data | None = None,
    *,
    output: Path | None = None,
    init: float | Values | Sequence[Values] | Path | None = None,
    metric: Path | ArrayLike | None = None,
    progress: bool | None = None,
    **options: Any,
) -> Fit:
    """Draws from a model's posterior, and warns with a ConvergenceWarning unless the draws can be trusted.

    An option that is None has the default that stands in brackets. After Ctrl-C, `resume` continues the run:
    from `output`, or else from the attribute `fit` of the KeyboardInterrupt, which has the draws so far.

    Args:
        model: The path or the text of a Stan program.
        output: A fit file to write too. Without it, no file is left anywhere.
        init: An unconstrained radius, parameters by name, a list of those for each chain, or a file.
        metric: "auto", "diag", "dense", "low-rank", an inverse metric as a vector or a matrix, or a file.
        progress: Whether to show a line of progress. By default, in a terminal or a notebook.
    """
    if not (init is None or is_path(init) or isinstance(init, numbers.Real | Mapping)):
        starts = as_list(init)
        if not starts or not all(isinstance(start, Mapping) for start in starts):
            raise UserError("init is a radius, a dict of parameters, a list of such dicts, or a path")
        init = stacked(starts)
    options["metric"] = metric if metric is None or is_path(metric) else {"inv_metric": metric}
    options["output"] = _core.make_fit("fit") if output is None else output
    return _run_chains("sample", progress, model=model, data=data, init=init, **options)


@_command
def resume(fit: Draws, *, output: Path | None = None, progress: bool | None = None, **options: Any) -> Fit:
    """Continues a run that was stopped, or extends a finished one.

    Args:
        fit: A fit in memory, which stays as it is, or the path of a run's output, which is replaced.
        output: Where to write, in place of that path.
    """
    if output is None and not is_path(fit):
        output = _core.make_fit("resumed")
    return _run_chains("resume", progress, fit=as_fits([fit])[0], output=output, **options)


@_command
def summary(fit: Draws | Sequence[Draws], **options: Any) -> Result:
    """Summarises and judges a fit, an InferenceData, a DataTree or a file. Several count as more chains."""
    return _result("summary", fit=as_fits(fit, SUMMARISED), **options)


@_command
def diagnose(fit: Draws | Sequence[Draws], **options: Any) -> Result:
    """Looks closer at how the chains mixed."""
    return _result("diagnose", fit=as_fits(fit, SUMMARISED), **options)


@_command
def loo(fit: Draws | Sequence[Draws], **options: Any) -> Result:
    """Estimates how well a fit predicts, by PSIS-LOO and WAIC. The program needs no `log_lik`."""
    return _result("loo", fit=as_fits(fit), **options)


@_command
def compare(fits: Mapping[str, Draws] | Sequence[Draws], **options: Any) -> Result:
    """Ranks and weighs fits to the same observations.

    Args:
        fits: By name, or a list. In a list, files lend their names, and others are "fit_1" and so on.
    """
    return _result("compare", **as_named_fits(fits), **options)


@_command
def export(fit: Draws | Sequence[Draws], output: Path, **options: Any) -> list[pathlib.Path]:
    """Writes draws for other tools, and gives the files that it wrote."""
    return run("export", fit=as_fits(fit), output=output, **options).files


@_command
def report(
    fits: NamedDraws,
    output: Path | None = None,
    *,
    truth: Values | Path | Sequence[Values | Path] | None = None,
    **options: Any,
) -> Report:
    """Makes one self-contained page of plots, whose text is the result's attribute `html`.

    Args:
        fits: A fit, or several to compare, as for `compare`.
        output: Where to write the page. Without it, no file is left anywhere.
        truth: True values to mark, by name or in a file.
    """
    given = as_list([truth] if hasattr(truth, "items") else truth)
    options["truth"] = [dict(each.items()) if hasattr(each, "items") else each for each in given]
    options["output"] = _core.make_fit("page") if output is None else output
    outcome = run("report", **as_named_fits(fits), **options)
    result = Report(outcome.json, outcome.table)
    result.html = outcome.page
    return result


@_command
def prior(model: Draws, data: Data | None = None, *, keep_draws: bool = False, **options: Any) -> Result:
    """Draws parameters and data from a model's prior, and summarises them.

    Args:
        model: The path or the text of a program, or a fit, which brings its own data.
        keep_draws: Whether the result has `draws`, with the groups `prior` and `prior_predictive`.
    """
    return _result("prior", keep_draws, model=as_fits([model])[0], data=data, **options)


@_command
def predict(
    fit: Draws | Sequence[Draws],
    data: Data | None = None,
    *,
    program: Path | None = None,
    keep_draws: bool = False,
    **options: Any,
) -> Result:
    """Draws outcomes from a fit, or from an average of several, and summarises them.

    Args:
        data: New data, as for `sample`. What it lacks is the fit's, except for the outcomes.
        program: Runs the generated quantities of this program, a path or text, which has the same parameters.
        keep_draws: Whether the result has `draws`, with `posterior_predictive` and `predictive_mean`.
    """
    return _result("predict", keep_draws, fit=as_fits(fit), data=data, program=program, **options)


@_command
def check(fit: Draws, data: Data | None = None, **options: Any) -> Result:
    """Compares a fit's predictions with its data.

    Args:
        data: Held-out data to compare them with, as for `sample`.
    """
    return _result("check", fit=as_fits(fit), data=data, **options)


@_command
def density(
    model: Path,
    data: Data | None = None,
    *,
    at: ArrayLike | Path | None = None,
    values: Values | Path | Sequence[Values | Path] | None = None,
    **options: Any,
) -> Result:
    """Evaluates a model at a few points. For many calls or large batches, use `Model`.

    Args:
        values: In place of `at`, parameters by name or a list of those, for the log prior and log likelihood.
    """
    options["at"] = at if at is None or is_path(at) else {"points": at}
    return _result("density", model=model, data=data, values=values, **options)


@_command
def grid(
    model: Path,
    data: Data | None = None,
    *,
    range: Mapping[str, tuple[float, float] | tuple[float, float, int] | str] | None = None,
    **options: Any,
) -> Result:
    """Computes the posterior of up to three parameters on a grid.

    Args:
        range: `(low, high)` or `(low, high, points)` by parameter. By default, the declared bounds.
    """
    ranges = [f"{name}={':'.join(map(str, as_list(ends)))}" for name, ends in (range or {}).items()]
    return _result("grid", model=model, data=data, range=ranges, **options)


@_command
def bench(model: Path, data: Data | None = None, **options: Any) -> Result:
    """Times a model's gradients and leapfrog steps against the number of chains."""
    return _result("bench", model=model, data=data, **options)


@_command
def doctor(**options: Any) -> Result:
    """Lists this machine's cards and compilers, and tests them. The result's "passed" says how that went."""
    return _result("doctor", **options)
