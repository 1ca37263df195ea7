"""Fits in memory."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from warpfrog import _core
from warpfrog._call import run
from warpfrog._errors import UserError
from warpfrog._groups import DRAW_DIMENSIONS, SUMMARISED, aligned_groups, as_fits, groups_of, read_groups
from warpfrog._inputs import as_list, is_path
from warpfrog._types import Device, Groups, Names

_Groups = TypeVar("_Groups", bound=Groups)


class _NoSuchGroup(UserError, AttributeError):
    """It is an AttributeError too, so that `hasattr` answers and does not raise."""


class Fit:
    """Draws in ArviZ's groups, with the coordinates and attributes of a fit file.

    Every Fit is an `arviz.InferenceData` where ArviZ 0.x is installed, and otherwise an `xarray.DataTree`,
    which ArviZ 1 takes. A fit from `sample` computes its group `log_likelihood` when that is first asked for.
    """

    attrs: dict[Any, Any]

    @property
    def converged(self) -> bool:
        """The verdict of the run, or of what is left if chains or draws were cut."""
        return bool(self._verdict().get("converged", True))

    @property
    def warnings(self) -> list[str]:
        """The run's warnings, which give the reasons for its verdict."""
        verdict = self._verdict()
        return _core.spelt(str(verdict.get("marked_warnings", verdict.get("warnings", "")))).splitlines()

    def _verdict(self) -> Mapping[str, Any]:
        posterior = groups_of(self).get("posterior")
        sizes = {} if posterior is None else posterior.sizes
        if all(sizes[d] == self.attrs.get(d + "s", sizes[d]) for d in DRAW_DIMENSIONS if d in sizes):
            return self.attrs
        result = json.loads(run("summary", fit=as_fits(self, SUMMARISED)).json)
        return {"converged": result["converged"], "warnings": "\n".join(result["warnings"])}

    def __getattr__(self, name: str) -> Any:
        if name == "log_likelihood" and "program" in self.attrs and name not in groups_of(self):
            try:
                add_groups(self, name)
            except UserError as error:
                raise _NoSuchGroup(*error.args) from None
            return self[name]
        inherited = getattr(super(), "__getattr__", None)
        return inherited(name) if inherited else object.__getattribute__(self, name)

    if TYPE_CHECKING:

        def __getitem__(self, group: str) -> Any: ...

    @classmethod
    def _from_groups(cls, groups: Mapping[str, Any], attrs: Mapping[str, Any]) -> "Fit":
        raise NotImplementedError


def add_groups(
    fit: _Groups,
    groups: Names = "log_likelihood",
    *,
    observed: Names | None = None,
    seed: int | None = None,
    device: Device | None = None,
) -> _Groups:
    """Computes more of ArviZ's groups, puts them in `fit`, and returns it.

    Args:
        fit: From `sample`, or a fit file that ArviZ has opened.
        groups: Any of "log_likelihood", "posterior_predictive", "prior" and "prior_predictive".
        observed: The observed data variables, by default those on the left of a distribution.
        seed: For prior and predictive draws, by default the fit's.
        device: Where to compute.
    """
    if is_path(fit):
        raise UserError("add_groups needs a fit in memory. For a file, use export with groups")
    names = [name for each in as_list(groups) for name in each.split(",")] or ["log_likelihood"]
    source = as_fits(fit, ("posterior", "unconstrained_posterior", "observed_data", "constant_data"))
    output = _core.make_fit("groups")
    run(
        "export",
        fit=source,
        output=output,
        format="arviz",
        groups=names,
        observed=observed,
        seed=seed,
        device=device,
    )
    added, _ = read_groups(output, only=names)
    draws = aligned_groups(fit)["unconstrained_posterior"]
    for name, group in added.items():
        is_prior = name.startswith("prior")
        _set_group(fit, name, group if is_prior else group.assign_coords(chain=draws.chain, draw=draws.draw))
    return fit


def _set_group(fit: Any, name: str, group: Any) -> None:
    if hasattr(type(fit), "children"):
        fit[name] = group
        return
    if name in fit.groups():
        delattr(fit, name)
    fit.add_groups({name: group})
