"""The programs of programs/ for NumPyro and BlackJAX, each as a log density up to a constant."""

# mypy: disable-error-code="import-not-found,import-untyped"

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array, lax
from jax_parameters import Parameters


class Data(SimpleNamespace):
    wide: bool  # whether the device prefers a parallel scan to a long sequential one


def score(*statements: tuple[Array, dist.Distribution]) -> Array:
    return sum(distribution.log_prob(value).sum() for value, distribution in statements)


def autoregression(d: Data, factor: Array, inputs: Array) -> Array:
    """x[t] = factor * x[t - 1] + inputs[t], from zero."""
    if d.wide:
        pairs = (jnp.full_like(inputs, factor), inputs)
        return lax.associative_scan(lambda a, b: (a[0] * b[0], a[1] * b[0] + b[1]), pairs)[1]
    return lax.scan(lambda x, step: (factor * x + step,) * 2, jnp.zeros(()), inputs)[1]


def eight_schools(p: Parameters, d: Data) -> Array:
    mu, tau, z = p.real("mu"), p.positive("tau"), p.real("z", d.J)
    return score(
        (mu, dist.Normal(0, 5)),
        (tau, dist.HalfCauchy(5)),
        (z, dist.Normal()),
        (d.estimate, dist.Normal(mu + tau * z, d.standard_error)),
    )


def logistic(p: Parameters, d: Data) -> Array:
    alpha, beta = p.real("alpha"), p.real("beta", d.K)
    likelihood = jax.nn.log_sigmoid((2.0 * d.y - 1) * (alpha + d.X @ beta)).sum()
    return likelihood + score((alpha, dist.Normal(0, 2)), (beta, dist.Normal()))


def varying_intercepts(p: Parameters, d: Data) -> Array:
    mu, slope, tau, sigma = p.real("mu"), p.real("slope"), p.positive("tau"), p.positive("sigma")
    intercept = p.real("intercept", d.J)
    return score(
        (mu, dist.Normal(0, 5)),
        (slope, dist.Normal(0, 5)),
        (tau, dist.HalfNormal(2)),
        (sigma, dist.HalfNormal(2)),
        (intercept, dist.Normal(mu, tau)),
        (d.y, dist.Normal(intercept[d.group - 1] + slope * d.x, sigma)),
    )


def varying_slopes(p: Parameters, d: Data) -> Array:
    beta, tau, factor = p.real("beta", d.K), p.positive("tau", d.K), p.cholesky_factor_corr("L", d.K)
    z, phi = p.matrix("z", d.K, d.J), p.positive("phi")
    effect = beta + (tau[:, None] * factor @ z).T
    log_odds = (d.X * effect[d.group - 1]).sum(1) - jnp.log(phi)
    # The negative binomial's gamma functions are needed once for each distinct count.
    counts, repeats = np.unique(d.y, return_counts=True)
    likelihood = repeats @ (lax.lgamma(counts + phi) - lax.lgamma(phi))
    likelihood += (d.y * log_odds - (d.y + phi) * jax.nn.softplus(log_odds)).sum()
    return likelihood + score(
        (beta, dist.Normal(0, 2)),
        (tau, dist.Exponential()),
        (factor, dist.LKJCholesky(d.K, 2.0)),
        (z, dist.Normal()),
        (phi, dist.Gamma(2, 0.2)),
    )


def item_response(p: Parameters, d: Data) -> Array:
    ability, difficulty = p.real("ability", d.people), p.real("difficulty", d.items)
    slope = p.positive("slope", d.items)
    # A table of people by items needs no gather, and no scatter in its gradient.
    asked, correct = np.zeros((2, d.people, d.items))
    np.add.at(asked, (d.person - 1, d.item - 1), 1)
    np.add.at(correct, (d.person - 1, d.item - 1), d.y)
    log_odds = slope * (ability[:, None] - difficulty)
    likelihood = (correct * log_odds - asked * jax.nn.softplus(log_odds)).sum()
    return likelihood + score(
        (ability, dist.Normal()), (difficulty, dist.Normal(0, 2)), (slope, dist.LogNormal(0, 0.5))
    )


def volatility(p: Parameters, d: Data) -> Array:
    level, persistence, scale = p.real("level"), p.below("persistence", 1.0), p.positive("scale")
    shock = p.real("shock", d.T)
    h = level + autoregression(d, persistence, (scale * shock).at[0].divide(jnp.sqrt(1 - persistence**2)))
    likelihood = -0.5 * (h + d.y**2 * jnp.exp(-h)).sum()
    return likelihood + score(
        (level, dist.Normal(0, 5)),
        (persistence, dist.Beta(20, 2)),
        (scale, dist.HalfNormal()),
        (shock, dist.Normal()),
    )


def mixture(p: Parameters, d: Data) -> Array:
    weight, centre, sigma = p.simplex("weight", d.K), p.ordered("centre", d.K), p.positive("sigma")
    parts = jnp.log(weight)[:, None] + dist.Normal(centre[:, None], sigma).log_prob(d.y)
    return jax.nn.logsumexp(parts, axis=0).sum() + score(
        (weight, dist.Dirichlet(jnp.full(d.K, 5.0))),
        (centre, dist.Normal(0, 5)),
        (sigma, dist.LogNormal(0, 0.5)),
    )


def log_sum_of_product(matrices: Array) -> Array:
    """Multiplies neighbours in pairs, which takes log T steps where the forward algorithm takes T."""
    total = jnp.zeros(())
    while len(matrices) > 1:
        paired = len(matrices) // 2 * 2
        products = (matrices[:paired:2, :, :, None] * matrices[1:paired:2, None]).sum(2)
        sizes = lax.stop_gradient(products.sum((1, 2), keepdims=True))
        total += jnp.log(sizes).sum()
        matrices = jnp.concatenate([products / sizes, matrices[paired:]])
    return total + jnp.log(matrices.sum())


def hidden_markov(p: Parameters, d: Data) -> Array:
    transition, centre = p.simplex("transition", d.K, d.K), p.ordered("centre", d.K)
    sigma = p.positive("sigma")
    log_emission = dist.Normal(centre, sigma).log_prob(d.y[:, None])
    peak = lax.stop_gradient(log_emission.max(1, keepdims=True))
    emission = jnp.exp(log_emission - peak)

    def step(forward: Array, emitted: Array) -> tuple[Array, Array]:
        joint = (forward[:, None] * transition).sum(0) * emitted
        return joint / joint.sum(), joint.sum()

    if d.wide:
        steps = jnp.concatenate([jnp.diag(emission[0])[None], transition * emission[1:, None]])
        likelihood = log_sum_of_product(steps)
    else:
        likelihood = jnp.log(lax.scan(step, emission[0], emission[1:])[1]).sum()
    prior = score(
        (transition, dist.Dirichlet(jnp.full(d.K, 2.0))),
        (centre, dist.Normal(0, 5)),
        (sigma, dist.LogNormal(0, 0.5)),
    )
    return prior + likelihood + peak.sum()


def garch(p: Parameters, d: Data) -> Array:
    drift, base, reaction = p.real("drift"), p.positive("base"), p.below("reaction", 1.0)
    memory = p.below("memory", 1 - reaction)
    news = base + reaction * (d.y[:-1] - drift) ** 2
    variance = autoregression(d, memory, jnp.append(d.y.var(ddof=1), news))
    return score(
        (drift, dist.Normal()), (base, dist.HalfNormal()), (d.y, dist.Normal(drift, jnp.sqrt(variance)))
    )


def gaussian_process(p: Parameters, d: Data) -> Array:
    amplitude, length, noise = p.positive("amplitude"), p.positive("length_scale"), p.positive("noise")
    squares = (d.x[:, None] - d.x) ** 2
    covariance = amplitude**2 * jnp.exp(-0.5 * squares / length**2) + noise**2 * np.eye(d.N)
    return score(
        (amplitude, dist.HalfNormal(2)),
        (length, dist.InverseGamma(5, 5)),
        (noise, dist.HalfNormal()),
        (d.y, dist.MultivariateNormal(0.0, covariance)),
    )


def epidemic(p: Parameters, d: Data) -> Array:
    contact, recovery = p.positive("contact"), p.positive("recovery")
    seeded, sigma = p.below("seeded", 0.1), p.positive("sigma")

    def rates(state: Array) -> Array:
        infections = contact * state[0] * state[1]
        return jnp.stack([-infections, infections - recovery * state[1]])

    # Fixed Runge-Kutta steps of at most half a day are accurate enough, and keep all chains in step.
    def step(state: Array, h: Array) -> tuple[Array, Array]:
        k1 = rates(state)
        k2 = rates(state + h / 2 * k1)
        k3 = rates(state + h / 2 * k2)
        state += h / 6 * (k1 + 2 * k2 + 2 * k3 + rates(state + h * k3))
        return state, state[1]

    gaps = np.diff(d.day, prepend=0)
    parts = math.ceil(2 * gaps.max())
    infected = lax.scan(step, jnp.stack([1 - seeded, seeded]), np.repeat(gaps / parts, parts))[1]
    return score(
        (contact, dist.LogNormal(-0.5, 0.5)),
        (recovery, dist.LogNormal(-1.5, 0.5)),
        (seeded, dist.Beta(2, 100)),
        (sigma, dist.HalfNormal(0.5)),
        (d.prevalence, dist.LogNormal(jnp.log(infected[parts - 1 :: parts]), sigma)),
    )


def survival(p: Parameters, d: Data) -> Array:
    alpha, beta, shape = p.real("alpha"), p.real("beta", d.K), p.positive("shape")
    log_cumulative_hazard = shape * (np.log(d.time) - alpha - d.X @ beta)
    events = (1.0 - d.censored) * (jnp.log(shape) + log_cumulative_hazard)
    likelihood = (events - jnp.exp(log_cumulative_hazard)).sum()
    return likelihood + score((alpha, dist.Normal(0, 3)), (beta, dist.Normal()), (shape, dist.LogNormal()))


MODELS: dict[str, Callable[[Parameters, Data], Array]] = {
    "eight_schools": eight_schools,
    "epidemic": epidemic,
    "garch": garch,
    "gaussian_process": gaussian_process,
    "hidden_markov": hidden_markov,
    "item_response": item_response,
    "logistic": logistic,
    "logistic_large": logistic,
    "mixture": mixture,
    "survival": survival,
    "varying_intercepts": varying_intercepts,
    "varying_slopes": varying_slopes,
    "volatility": volatility,
}


@dataclass(frozen=True)
class Posterior:
    model: Callable[[Parameters, Data], Array]
    data: Data

    @cached_property
    def dimension(self) -> int:
        def taken(point: Array) -> Array:
            parameters = Parameters(point)
            self.model(parameters, self.data)
            return point[: parameters.used]

        return int(jax.eval_shape(taken, jax.ShapeDtypeStruct((2**30,), jnp.zeros(()).dtype)).size)

    def log_density(self, point: Array) -> Array:
        parameters = Parameters(point)
        return self.model(parameters, self.data) + parameters.log_jacobian

    def constrain(self, point: Array) -> dict[str, Array]:
        parameters = Parameters(point)
        self.model(parameters, self.data)
        return parameters.values
