"""ArviZ's groups, and their way to and from the engine."""

import os
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from warpfrog import _core
from warpfrog._errors import UserError
from warpfrog._inputs import as_list, is_path
from warpfrog._types import Path

DRAW_DIMENSIONS = ("chain", "draw")
# Commands that only summarise draws need no other groups.
SUMMARISED = ("posterior", "sample_stats")


def read_groups(path: Path, only: Collection[str] = ()) -> tuple[dict[str, Any], Any]:
    """The groups of a file that the engine wrote, as Datasets that share its arrays, and its attributes."""
    import xarray

    attrs, groups = _core.read_file(os.fspath(path))
    datasets = {}
    for group, arrays in groups.items():
        if not only or group in only:
            datasets[group] = xarray.Dataset(
                {name: (dims, np.asarray(values), own) for name, (dims, values, own) in arrays.items()}
            )
    return datasets, attrs


def groups_of(draws: Any) -> dict[str, Any]:
    kinds = {kind.__name__ for kind in type(draws).__mro__}
    if "InferenceData" in kinds:
        return {name: draws[name] for name in draws.groups()}
    if "DataTree" in kinds and draws.children:
        return {name: child.to_dataset() for name, child in draws.children.items()}
    if kinds & {"DataTree", "Dataset"}:
        return {"posterior": draws.to_dataset() if "DataTree" in kinds else draws}
    raise UserError(
        f"draws are a fit, an InferenceData, a DataTree, a Dataset or a path, not a {type(draws).__name__}"
    )


def _plain_attributes(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    """Keeps the attributes that a fit file can have: numbers, texts and bytes."""
    plain: dict[str, Any] = {}
    for name, given in attrs.items():
        value = given.tolist() if isinstance(given, np.generic) else given
        if isinstance(value, np.ndarray) and value.dtype == np.uint8 and value.ndim == 1:
            plain[str(name)] = value.tobytes()
        elif isinstance(value, float | str) or (isinstance(value, int) and abs(value) < 2**63):
            plain[str(name)] = int(value) if isinstance(value, bool) else value
    return plain


def _storable(values: NDArray[Any]) -> NDArray[Any]:
    if values.dtype in (np.bool_, np.int8, np.int32):
        return np.asarray(values, order="C")
    is_small = values.dtype.kind in "iu" and np.array_equal(values, values.astype(np.int32))
    return np.asarray(values, dtype=np.int32 if is_small else np.float64, order="C")


def _coordinate(group: Any, dimension: str) -> NDArray[Any] | list[str]:
    values = group.variables[dimension].values if dimension in group.variables else np.arange(0)
    size = group.sizes[dimension]
    is_whole = values.dtype.kind in "iu"
    if values.size > 0 and is_whole and np.all(np.diff(_storable(values)) == 1):
        return _storable(values)
    repeats = is_whole and np.unique(values).size < values.size
    if values.size > 0 and dimension not in DRAW_DIMENSIONS and not repeats:
        return [str(label) for label in values.tolist()]
    return np.arange(size, dtype=np.int32)


def _arrays(group: Any) -> dict[str, Any]:
    arrays: dict[str, Any] = {str(d): ([str(d)], _coordinate(group, d), {}) for d in group.sizes}
    for name in group.data_vars:
        variable = group.variables[name]
        if variable.dtype.kind in "biuf":
            variable = variable.transpose("chain", "draw", ..., missing_dims="ignore")
            dimensions = [str(dimension) for dimension in variable.dims]
            arrays[str(name)] = (dimensions, _storable(variable.values), _plain_attributes(variable.attrs))
    return arrays


def _cut_like(group: Any, posterior: Any) -> Any:
    for dimension in DRAW_DIMENSIONS:
        if dimension in group.indexes and dimension in posterior.indexes:
            own, wanted = group.indexes[dimension], posterior.indexes[dimension]
            # A selection of the first few is not copied, since it could be any selection, renumbered.
            if own.is_unique and not own[: len(wanted)].equals(wanted) and wanted.isin(own).all():
                group = group.sel({dimension: wanted.values})
    return group


def aligned_groups(draws: Any, only: Collection[str] = ()) -> dict[str, Any]:
    """The groups, where those that belong to the posterior's draws are cut as the posterior was."""
    groups = groups_of(draws)
    posterior = groups.get("posterior")
    return {
        name: group
        if posterior is None or "prior" in name or "warmup" in name
        else _cut_like(group, posterior)
        for name, group in groups.items()
        if not only or name in only
    }


def _name(index: int, count: int) -> str:
    return f"fit_{index + 1}" if count > 1 else "fit"


def _in_memory(draws: Any, name: str, only: Collection[str]) -> _core.MemoryFit:
    groups = aligned_groups(draws, only)
    arrays = {group: _arrays(dataset) for group, dataset in groups.items()}
    fit = _core.make_fit(name)
    _core.write_file(
        fit, _plain_attributes(draws.attrs), arrays, sum(each.nbytes for each in groups.values())
    )
    return fit


def as_fits(draws: Any, only: Collection[str] = ()) -> list[Path]:
    """Paths stay paths. Of a fit in memory, the engine gets the groups `only`, or all, as they are now."""
    several = as_list(draws)
    return [
        each if is_path(each) else _in_memory(each, _name(k, len(several)), only)
        for k, each in enumerate(several)
    ]


def as_named_fits(draws: Any) -> dict[str, Any]:
    """The options for fits that results name: by their keys, or else by their files or places."""
    is_named = isinstance(draws, Mapping) and not hasattr(draws, "attrs")
    fits = as_fits(list(draws.values()) if is_named else draws)
    labels = [_name(k, len(fits)) if isinstance(fit, _core.MemoryFit) else "" for k, fit in enumerate(fits)]
    if is_named:
        labels = [str(key) for key in draws]
        if not all(labels):
            raise UserError("the name of a fit must not be empty")
    return {"fit": fits, "fit_labels": labels if any(labels) else None}
