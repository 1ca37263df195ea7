"""A fit for ArviZ 0.x."""

from collections.abc import Mapping
from typing import Any

import arviz

from warpfrog._fit import Fit


class InferenceDataFit(Fit, arviz.InferenceData):  # type: ignore[misc]
    @classmethod
    def _from_groups(cls, groups: Mapping[str, Any], attrs: Mapping[str, Any]) -> Fit:
        return cls(attrs=dict(attrs), **groups)

    def extend(self, other: Any, *words: Any, **options: Any) -> None:
        # ArviZ asks whether this fit has each of the other's groups, which would compute log_likelihood.
        if "log_likelihood" in other.groups() and "log_likelihood" not in self.groups():
            self.add_groups(log_likelihood=other.log_likelihood)
        super().extend(other, *words, **options)
