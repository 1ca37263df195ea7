"""NumPyro and BlackJAX. Each run is one XLA program, compiled ahead so that compilation is timed apart."""

# mypy: disable-error-code="import-not-found,import-untyped"

import json
from collections.abc import Callable
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
from jax import Array, lax, random
from jax_models import MODELS, Data, Posterior
from job import Job
from scipy.optimize import minimize

# The usual warm-up where each chain adapts alone, and the short one that pooling over many chains allows.
NUTS_WARMUP = {"cpu": 1000, "gpu": 300}
CHEES_WARMUP = 300


def load(job: Job) -> Posterior:
    jax.config.update("jax_enable_x64", job.precision == "double")
    jax.config.update("jax_default_matmul_precision", "highest")
    numpyro.enable_validation(False)
    values = json.loads(Path(job.data).read_text())
    arrays = {name: np.array(value) if isinstance(value, list) else value for name, value in values.items()}
    return Posterior(MODELS[job.model], Data(**arrays, wide=job.suite == "gpu"))


def densities(job: Job, points_file: Path) -> list[dict[str, object]]:
    """At points around a mode. Far from it, an ODE solver's errors would hide a fault in the model."""
    posterior = load(job)
    evaluate = jax.jit(jax.value_and_grad(posterior.log_density))
    start = np.full(posterior.dimension, -0.5)
    mode = minimize(
        lambda x: [-part for part in evaluate(x)], start, jac=True, method="L-BFGS-B", options={"maxiter": 20}
    ).x
    points = np.random.default_rng(job.seed).normal(mode, 0.2, (3, posterior.dimension))
    points_file.write_text(json.dumps(points.tolist()))
    results = map(evaluate, points)
    return [{"log_density": float(value), "gradient": gradient.tolist()} for value, gradient in results]


def starts_near_a_mode(posterior: Posterior, key: Array, chains: int) -> Array:
    """Among thousands of scattered starts some would stick, and vectorised chains wait for the slowest."""
    adam, gradient = numpyro.optim.Adam(0.1), jax.grad(lambda point: -posterior.log_density(point))

    def climb(point: Array) -> tuple[Array, Array]:
        state = lax.fori_loop(
            0, 100, lambda _, s: adam.update(gradient(adam.get_params(s)), s), adam.init(point)
        )
        return adam.get_params(state), posterior.log_density(adam.get_params(state))

    scatter, jitter = random.split(key)
    ends, heights = jax.vmap(climb)(random.uniform(scatter, (16, posterior.dimension), minval=-2, maxval=2))
    return ends[jnp.nanargmax(heights)] + 0.1 * random.normal(jitter, (chains, posterior.dimension))


def nuts_chain(job: Job, posterior: Posterior, key: Array, start: Array) -> Array:
    warmup = NUTS_WARMUP[job.suite] if job.warmup is None else job.warmup
    kernel = numpyro.infer.NUTS(
        potential_fn=lambda point: -posterior.log_density(point),
        dense_mass=job.correlated,
        # Vectorised chains all wait for the deepest tree, and warm-up has the deepest.
        max_tree_depth=(7, 10) if job.suite == "gpu" else 10,
    )

    def step(state: Array, _: None) -> tuple[Array, Array]:
        following = kernel.sample(state, (), {})
        return following, following.z

    return lax.scan(step, kernel.init(key, warmup, start), length=warmup + job.draws)[1][warmup:]


def chees_chains(job: Job, posterior: Posterior, key: Array, starts: Array) -> Array:
    import blackjax
    import optax

    warmup_key, sampling_key = random.split(key)
    adaptation = blackjax.chees_adaptation(
        posterior.log_density,
        job.chains,
        adaptation_info_fn=blackjax.adaptation.base.get_filter_adapt_info_fn(),
        mass_matrix_estimation="diagonal",
    )
    warmup = CHEES_WARMUP if job.warmup is None else job.warmup
    (states, tuned), _ = adaptation.run(
        warmup_key, starts, 0.01, optax.adam(0.1, b1=0, b2=0.95), warmup, max_sampling_steps=job.draws
    )
    transition = jax.vmap(blackjax.dhmc(posterior.log_density, **tuned).step)

    def step(states: Array, key: Array) -> tuple[Array, Array]:
        following, _ = transition(random.split(key, job.chains), states)
        return following, following.position

    return lax.scan(step, states, random.split(sampling_key, job.draws))[1].swapaxes(0, 1)


def prepare(job: Job) -> Callable[[], dict[str, Array]]:
    if job.suite == "cpu":
        jax.config.update("jax_num_cpu_devices", job.chains)
    posterior = load(job)

    def one_chain(key: Array) -> dict[str, Array]:
        start_key, chain_key = random.split(key)
        # As NumPyro does, start at the first uniform draw whose density is finite.
        points = random.uniform(start_key, (20, posterior.dimension), minval=-2, maxval=2)
        start = points[jnp.isfinite(lax.map(posterior.log_density, points)).argmax()]
        return dict(jax.vmap(posterior.constrain)(nuts_chain(job, posterior, chain_key, start)))

    def all_chains(key: Array) -> dict[str, Array]:
        start_key, chain_key = random.split(key)
        starts = starts_near_a_mode(posterior, start_key, job.chains)
        if job.peer == "blackjax":
            draws = chees_chains(job, posterior, chain_key, starts)
        else:
            keys = random.split(chain_key, job.chains)
            draws = jax.vmap(lambda key, start: nuts_chain(job, posterior, key, start))(keys, starts)
        return dict(jax.vmap(jax.vmap(posterior.constrain))(draws))

    key = random.PRNGKey(job.seed)
    if job.suite == "cpu":
        program, key = jax.pmap(one_chain), random.split(key, job.chains)
    else:
        program = jax.jit(all_chains)
    compiled = program.lower(key).compile()
    return lambda: jax.device_get(compiled(key))
