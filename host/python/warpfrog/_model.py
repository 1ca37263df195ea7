"""A compiled model, for other samplers and optimisers."""

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from warpfrog import _core
from warpfrog._call import set_options, wait
from warpfrog._errors import UserError
from warpfrog._inputs import Unreadable, as_numbers
from warpfrog._types import Columns, Data, Device, Floats, Names, Path, Paths, Values

Points: TypeAlias = ArrayLike | Values


class _Variable(NamedTuple):
    name: str
    shape: tuple[int, ...]
    is_parameter: bool
    is_integer: bool


def _numbers(value: Any, name: str) -> Floats:
    try:
        return as_numbers(value)
    except Unreadable as fault:
        raise UserError(f"cannot read {name}: {fault}") from None


def _remade(make: Callable[[], "Model"], fingerprint: int) -> "Model":
    model = make()
    if model._compiled.fingerprint() != fingerprint:
        raise UserError("this model cannot be copied: its program or data has changed since it was made")
    return model


class Model:
    """A Stan program with its data, compiled once.

    A point is an unconstrained vector of length `dimension`, ordered and transformed as in Stan, or a dict of
    the parameters by name. Leading dimensions make a batch, which runs on all SIMD lanes and cores, and
    results have the batch's shape. Several threads may call one model at once. A pickled model is made again
    from its arguments, which must not have changed.

    Args:
        observed: The observed data variables, which divide the likelihood from the prior. By default, those
            on the left of a distribution.
        seed: For transformed data, 0 by default.

    The others are those of `sample`.

    Attributes:
        dimension: The length of a point.
        integers: How many of a point's last numbers are integer parameters. They have no gradient.
        parameters: The shape of each parameter, as it is declared.
    """

    def __init__(
        self,
        model: Path,
        data: Data | None = None,
        *,
        columns: Columns | None = None,
        include_path: Paths | None = None,
        observed: Names | None = None,
        seed: int | None = None,
        device: Device | None = None,
    ) -> None:
        options = dict(
            columns=columns, include_path=include_path, observed=observed, seed=seed, device=device
        )
        self._remake = functools.partial(Model, model, data, **options)  # type: ignore[arg-type]
        self._prepared: set[str] = set()
        self._compiled = _core.make_model()
        set_options(self._compiled.request, model=model, data=data, **options)
        self._prepare("density")
        self._variables = [_Variable(n, tuple(dims), p, i) for n, dims, p, i in self._compiled.variables()]
        self.dimension: int = self._compiled.dimension()
        self.integers: int = self._compiled.integers()
        self.parameters = {v.name: v.shape for v in self._variables if v.is_parameter}

    def __reduce__(self) -> tuple[Any, ...]:
        return _remade, (self._remake, self._compiled.fingerprint())

    def __repr__(self) -> str:
        return f"<warpfrog.Model of dimension {self.dimension}: {', '.join(self.parameters)}>"

    def log_density(self, points: Points) -> Floats:
        """With the Jacobian and every constant. It is -inf at a point that the program rejects."""
        rows, batch = self._rows(points)
        values = np.empty(len(rows))
        self._compiled.density(rows, values, None)
        return values.reshape(batch)[()]

    def log_density_and_gradient(self, points: Points) -> tuple[Floats, Floats]:
        """Both for the cost of one. The gradient is with respect to the unconstrained vector."""
        rows, batch = self._rows(points)
        continuous = self.dimension - self.integers
        values, gradients = np.empty(len(rows)), np.empty((len(rows), continuous))
        self._compiled.density(rows, values, gradients)
        return values.reshape(batch)[()], gradients.reshape(*batch, continuous)

    def gradient(self, points: Points) -> Floats:
        """Of the log density. It means nothing where that is -inf."""
        return self.log_density_and_gradient(points)[1]

    def log_prior(self, points: Points) -> Floats:
        """Of the parameters as they are declared, so without the Jacobian."""
        return self._part(points, 0)

    def log_likelihood(self, points: Points) -> Floats:
        """Of all observations together."""
        return self._part(points, 1)

    def log_jacobian(self, points: Points) -> Floats:
        """What the log density has beyond the log prior and the log likelihood."""
        return self._part(points, 2)

    def constrain(self, points: Points) -> dict[str, NDArray[Any]]:
        """The parameters and transformed parameters by name, each with the batch's dimensions first."""
        rows, batch = self._rows(points)
        self._prepare("outputs")
        ends = list(itertools.accumulate((math.prod(v.shape) for v in self._variables), initial=0))
        results = np.empty((ends[-1], len(rows)))
        self._compiled.constrain(rows, results)
        values = {}
        for variable, (first, past) in zip(self._variables, itertools.pairwise(ends), strict=True):
            own = results[first:past].T.reshape(batch + variable.shape)
            is_whole = variable.is_integer and np.all((np.abs(own) < 2**31) & (own == np.floor(own)))
            values[variable.name] = (own.astype(np.int32) if is_whole else own)[()]
        return values

    def unconstrain(self, values: Values) -> Floats:
        """The points of parameters by name, such as `fit.posterior`. Other names are ignored."""
        given = {name: self._parameter(values, name, shape) for name, shape in self.parameters.items()}
        batches = {name: x.shape[: x.ndim - len(self.parameters[name])] for name, x in given.items()}
        try:
            batch = np.broadcast_shapes(*batches.values())
        except ValueError:
            raise UserError(f"the parameters' batches have different shapes: {batches}") from None
        count = math.prod(batch)
        columns = [
            np.broadcast_to(given[name], batch + shape).reshape(count, math.prod(shape))
            for name, shape in self.parameters.items()
        ]
        points = np.zeros((count, self.dimension))
        self._compiled.unconstrain(np.hstack([np.empty((count, 0)), *columns]), points)
        return points.reshape(*batch, self.dimension)

    @staticmethod
    def _parameter(values: Values, name: str, shape: tuple[int, ...]) -> Floats:
        if math.prod(shape) == 0:
            return np.empty(shape)
        if name not in values:
            raise UserError(f"there is no value for the parameter '{name}'")
        given = _numbers(values[name], f"'{name}'")
        if given.shape[max(given.ndim - len(shape), 0) :] != shape:
            raise UserError(f"'{name}' has the shape {given.shape}, which must end in {shape}")
        return given

    def _rows(self, points: Points) -> tuple[Floats, tuple[int, ...]]:
        is_named = not isinstance(points, np.ndarray) and (
            isinstance(points, Mapping) or hasattr(points, "data_vars")
        )
        array = self.unconstrain(points) if is_named else _numbers(points, "the points")  # type: ignore[arg-type]
        if array.shape[-1:] != (self.dimension,):
            raise UserError(
                f"the points have the shape {array.shape}, which must end in the model's dimension, "
                f"{self.dimension}"
            )
        batch = array.shape[:-1]
        return array.reshape(math.prod(batch), self.dimension), batch

    def _part(self, points: Points, index: int) -> Floats:
        rows, batch = self._rows(points)
        self._prepare("parts")
        parts = np.empty((3, len(rows)))
        self._compiled.parts(rows, parts)
        return parts[index].reshape(batch)[()]  # type: ignore[no-any-return]

    def _prepare(self, step: str) -> None:
        if step not in self._prepared:
            wait(_core.start_step(self._compiled, step))
            self._prepared.add(step)
