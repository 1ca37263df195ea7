"""What the commands give."""

import functools
import html
import importlib.metadata
import json
import sys
from typing import TYPE_CHECKING, Any

from warpfrog._errors import UserError
from warpfrog._fit import Fit
from warpfrog._groups import read_groups
from warpfrog._types import Path

if TYPE_CHECKING:
    import pandas

_NOT_FINITE = {"inf", "-inf", "nan"}
_TEXTS = {"name", "label", "text", "files", "output"}


@functools.cache
def _installed_arviz() -> str:
    try:
        return importlib.metadata.version("arviz")
    except importlib.metadata.PackageNotFoundError:
        return ""


def _fit_class() -> type[Fit]:
    """Imports xarray or ArviZ, which is slow, and so is left until a fit is needed."""
    if (getattr(sys.modules.get("arviz"), "__version__", None) or _installed_arviz()).startswith("0."):
        from warpfrog._inference_data import InferenceDataFit

        return InferenceDataFit
    from warpfrog._data_tree import DataTreeFit

    return DataTreeFit


def read_fit(path: Path) -> Fit:
    return _fit_class()._from_groups(*read_groups(path))


def _with_floats(value: Any) -> Any:
    """JSON has no infinity or NaN, so the engine writes them as text."""
    if isinstance(value, list):
        return [_with_floats(each) for each in value]
    if isinstance(value, dict):
        return {
            key: each if key in _TEXTS and not isinstance(each, dict) else _with_floats(each)
            for key, each in value.items()
        }
    return float(value) if isinstance(value, str) and value in _NOT_FINITE else value


class Result(dict[str, Any]):
    """What a command gives with `--json`, as a dict that prints as the command's table."""

    def __init__(self, text: str, table: str) -> None:
        values = json.loads(text)
        super().__init__(_with_floats(values) if 'inf"' in text or 'nan"' in text else values)
        self.table = table
        self._draws: Fit | None = None

    def __repr__(self) -> str:
        return self.table.rstrip("\n")

    @property
    def draws(self) -> Fit:
        """The draws of `prior` or `predict`, in ArviZ's groups."""
        if self._draws is None:
            raise UserError("only prior and predict have draws, and only with keep_draws=True")
        return self._draws

    def to_frame(self, key: str | None = None) -> "pandas.DataFrame":
        """The member `key` as a DataFrame. By default it is the result's main table."""
        import pandas

        tables = ("summary", "models", "predictions", "pointwise", "points")
        key = key or next((name for name in tables if self.get(name)), None)
        if key is None:
            raise UserError(f"this result has no main table. Name one of {', '.join(self)}")
        table = self[key]
        if isinstance(table, dict) and all(isinstance(row, dict) for row in table.values()):
            frame = pandas.DataFrame.from_dict(table, orient="index")
        else:
            frame = pandas.DataFrame(table)
        # A statistic that is undefined in every row would otherwise be a column of objects.
        frame = frame.astype({name: float for name in frame if frame[name].isna().all()})
        return frame.set_index("name") if "name" in frame else frame


class Report(Result):
    """The result of `report`. A notebook shows its page."""

    html: str

    def _repr_html_(self) -> str:
        return (
            f'<iframe sandbox="allow-scripts allow-downloads" srcdoc="{html.escape(self.html)}" '
            'style="width: 100%; height: 80vh; border: 0"></iframe>'
        )
