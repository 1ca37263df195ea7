"""From arrays and DataFrames to the engine's inputs. The engine checks them against the program."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpfrog import _core
from warpfrog._errors import UserError
from warpfrog._types import Columns, Data, Floats, Values

# A Python tuple may be a Stan tuple or a vector, so one of a plausible length is offered as both.
_LONGEST_TUPLE = 64


class Unreadable(Exception):
    """Why a value is not an array of numbers. That is an error only if the program declares its name."""


def is_path(value: object) -> bool:
    return isinstance(value, str | bytes | os.PathLike)


def as_list(value: Any) -> list[Any]:
    """For an argument that may be one thing or several."""
    if value is None:
        return []
    if hasattr(value, "tolist"):
        value = value.tolist()
    is_one = is_path(value) or isinstance(value, Mapping) or hasattr(value, "attrs")
    return [value] if is_one or not isinstance(value, Iterable) else list(value)


def is_frame(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, pandas.DataFrame)


def _place(flat_index: int, shape: tuple[int, ...]) -> str:
    indexes = ",".join(str(index + 1) for index in np.unravel_index(flat_index, shape))
    return f"the value at [{indexes}]" if shape else "its value"


def _objects_as_numbers(array: NDArray[Any]) -> Floats:
    numbers = np.empty(array.size)
    for index, item in enumerate(array.flat):
        if item is None or type(item).__name__ in ("NAType", "NaTType"):
            raise Unreadable(f"{_place(index, array.shape)} is missing")
        if isinstance(item, np.ndarray):
            raise Unreadable("it holds arrays as objects. numpy.stack makes them one array")
        try:
            numbers[index] = item.__float__()  # float() would parse text
        except (AttributeError, TypeError, ValueError, OverflowError):
            raise Unreadable(f"{_place(index, array.shape)} is {item!r:.40}, not a number") from None
    return numbers.reshape(array.shape)


def as_numbers(value: Any) -> Floats:
    """Dense doubles in C order, which are `value` itself if it is that already."""
    if getattr(value, "_mask", None) is not None and isinstance(value, np.ma.MaskedArray):
        if value.mask.any():
            raise Unreadable(f"{_place(int(np.argmax(value.mask)), value.shape)} is masked")
    elif hasattr(value, "toarray"):
        raise Unreadable("it is a sparse matrix. Give its toarray()")
    elif getattr(getattr(value, "dtype", None), "na_value", None) is not None:
        value = value.astype(object)  # or pandas would turn its NA into NaN
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        is_list = isinstance(value, list | tuple)
        raise Unreadable("its rows differ in length" if is_list else str(error)) from None
    if array.dtype.kind in "OSUT":
        return _objects_as_numbers(array.astype(object))
    if array.dtype.kind not in "biuf":
        raise Unreadable(f"it holds {array.dtype}, not real numbers")
    return np.asarray(array, dtype=np.float64, order="C")


def _tuple_members(value: Any) -> dict[str, Any]:
    """Member k of an array of tuples is the array of their members k."""
    if isinstance(value, Mapping):
        return {str(key): member for key, member in value.items() if str(key).isdigit()}
    if isinstance(value, tuple) and len(value) <= _LONGEST_TUPLE:
        return {str(k + 1): member for k, member in enumerate(value)}
    if not isinstance(value, list) or not value or not _tuple_members(value[0]):
        return {}
    rows = [_tuple_members(row) for row in value]
    return {key: [row.get(key) for row in rows] for key in rows[0]}


def _with_members(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    yield name, value
    for key, member in _tuple_members(value).items():
        yield from _with_members(f"{name}.{key}", member)


def set_arrays(request: _core.Request, option: str, values: Values) -> None:
    arrays = []
    for key, whole in values.items():
        for name, value in _with_members(str(key), whole):
            try:
                arrays.append((name, as_numbers(value), ""))
            except Unreadable as fault:
                arrays.append((name, np.empty(()), str(fault)))
    request.set_arrays(option, arrays)


def _is_column_of_text(value: Any) -> bool:
    kind = "O" if isinstance(value, list | tuple) else getattr(getattr(value, "dtype", None), "kind", "")
    if kind not in ("O", "S", "U", "T") or getattr(value, "ndim", 1) != 1 or len(value) == 0:
        return False
    return str(getattr(value, "dtype", "")) == "category" or isinstance(next(iter(value)), str | bytes)


def as_text(value: object) -> str:
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    if isinstance(value, float) and value.is_integer():
        return text.removesuffix(".0")
    return text.encode(errors="replace").decode()


def _column(name: str, column: Any) -> tuple[str, Floats, list[str], bool]:
    if column.dtype.kind in "biuf":
        return name, column.to_numpy(dtype=np.float64, na_value=np.nan), [], False
    is_categorical = column.dtype == "category"
    if is_categorical:
        codes, texts = column.cat.codes.to_numpy(), column.cat.categories
    else:
        try:
            codes, texts = column.factorize()
        except TypeError:  # cells that are lists or dicts
            codes, texts = column.map(repr).factorize()
    values = np.where(codes < 0, np.nan, codes.astype(np.float64))
    return name, values, [as_text(text) for text in texts.tolist()], is_categorical


def _set_frame(request: _core.Request, name: str, frame: Any) -> None:
    columns = [_column(as_text(label), column) for label, column in frame.items()]
    for level, label in enumerate(frame.index.names):
        if label is not None and label not in frame.columns:
            columns.append(_column(as_text(label), frame.index.get_level_values(level).to_series()))
    request.set_table(name, False, columns)


def _set_dict(request: _core.Request, data: Values) -> None:
    """Numbers follow the rules of Stan JSON, and columns of text those of CSV."""
    texts = [name for name, value in data.items() if _is_column_of_text(value)]
    set_arrays(request, "data", {name: value for name, value in data.items() if name not in texts})
    if texts:
        import pandas

        request.set_table("data", True, [_column(str(name), pandas.Series(data[name])) for name in texts])


def as_word(value: Any) -> bytes:
    word = os.fsencode(value if is_path(value) else str(value))
    if b"\0" in word:
        raise UserError(f"{value!r} has a null character")
    return word


def _is_column(term: object, frames: list[Any]) -> bool:
    return any(term in list(frame.columns) for frame in frames)


def _term(term: object, frames: list[Any]) -> str:
    """A frame's column is taken at its name, even if that is 1. In a list, a comma is part of a name."""
    if _is_column(term, frames):
        text = as_text(term)
    elif "," not in (text := str(term)):
        return text
    return '"' + text.replace('"', '""') + '"'


def set_data(request: _core.Request, data: Data | None, columns: Columns | None) -> None:
    sources = data if isinstance(data, list | tuple) else [] if data is None else [data]
    frames = [source for source in sources if is_frame(source)]
    for number, frame in enumerate(frames, 1):
        _set_frame(request, f"DataFrame{number if len(frames) > 1 else ''}", frame)
    for source in sources:
        if is_path(source):
            request.set("data", as_word(source))
        elif isinstance(source, Mapping):
            _set_dict(request, source)
        elif not is_frame(source):
            kind = f"{type(source).__module__}.{type(source).__name__}".removeprefix("builtins.")
            raise UserError(f"data is a dict, a pandas DataFrame, a path or a list of those, not a {kind}")
    for name, terms in (columns or {}).items():
        is_recipe = isinstance(terms, str) and not _is_column(terms, frames)
        recipe = terms if is_recipe else ",".join(_term(term, frames) for term in as_list(terms))
        request.set("columns", as_word(f"{name}={recipe}"))


def stacked(starts: Sequence[Values]) -> Values:
    """Joins the starts of all chains, with the chain as the first dimension."""
    flat = [
        {name: v for key, whole in each.items() for name, v in _with_members(key, whole)} for each in starts
    ]
    return {name: [each.get(name) for each in flat] for name in {name for each in flat for name in each}}
