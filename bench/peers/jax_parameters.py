"""Stan's constraints in JAX, so that a JAX model and its Stan program have one unconstrained space."""

# mypy: disable-error-code="import-not-found,import-untyped"

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from numpyro.distributions import transforms


class Parameters:
    """Takes parameters from the front of a vector, in the order of their declarations."""

    def __init__(self, point: Array) -> None:
        self.point = point
        self.used = 0
        self.log_jacobian: Array = jnp.zeros(())
        self.values: dict[str, Array] = {}

    def real(self, name: str, *shape: int) -> Array:
        return self._keep(name, self._take(*shape), 0)

    def matrix(self, name: str, rows: int, columns: int) -> Array:
        return self._keep(name, self._take(columns, rows).T, 0)

    def positive(self, name: str, *shape: int) -> Array:
        free = self._take(*shape)
        return self._keep(name, jnp.exp(free), free)

    def below(self, name: str, upper: Array | float) -> Array:
        """Between zero and `upper`."""
        free = self._take()
        slope = jnp.log(upper) + jax.nn.log_sigmoid(free) + jax.nn.log_sigmoid(-free)
        return self._keep(name, upper * jax.nn.sigmoid(free), slope)

    def ordered(self, name: str, size: int) -> Array:
        free = self._take(size)
        return self._keep(name, jnp.cumsum(free.at[1:].set(jnp.exp(free[1:]))), free[1:])

    def simplex(self, name: str, *shape: int) -> Array:
        """The inverse of the isometric log ratio, in Helmert's basis."""
        j, i = np.ogrid[1 : shape[-1], : shape[-1]]
        basis = ((i < j) - j * (i == j)) / np.sqrt(j * (j + 1))
        logs = jax.nn.log_softmax(self._take(*shape[:-1], shape[-1] - 1) @ basis)
        return self._keep(name, jnp.exp(logs), logs)

    def cholesky_factor_corr(self, name: str, size: int) -> Array:
        free, transform = self._take(size * (size - 1) // 2), transforms.CorrCholeskyTransform()
        factor = transform(free)
        return self._keep(name, factor, transform.log_abs_det_jacobian(free, factor))

    def _take(self, *shape: int) -> Array:
        first = self.used
        self.used += int(np.prod(shape))
        return self.point[first : self.used].reshape(shape)

    def _keep(self, name: str, value: Array, log_slopes: Array | float) -> Array:
        self.values[name] = value
        self.log_jacobian += jnp.sum(log_slopes)
        return value
