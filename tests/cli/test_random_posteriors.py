"""Random posteriors with exact answers: a run may be flagged, but should hardly ever be wrong and converged.

For a long run with its rates: WARPFROG_RANDOM_RUNS=500 pytest -s tests/cli/test_random_posteriors.py
"""

import json
import os

import numpy as np
import pytest

RUNS = int(os.environ.get("WARPFROG_RANDOM_RUNS", "8"))  # of each family

HIERARCHY = """
data { int J; vector[J] y; vector[J] s; }
parameters { real mu; real<lower=0> tau; vector[J] theta; }
transformed parameters { real log_tau = log(tau); }
model { mu ~ normal(0, 5); tau ~ normal(0, 5); theta ~ normal(mu, tau); y ~ normal(theta, s); }
"""

MIXTURE = """
data { int N; vector[N] y; real weight; }
parameters { real a; real b; }
model {
  a ~ normal(0, 3);
  b ~ normal(0, 3);
  for (n in 1:N) target += log_mix(weight, normal_lpdf(y[n] | a, 1), normal_lpdf(y[n] | b, 0.7));
}
"""

WAVE = """
data { int N; vector[N] t; vector[N] y; }
parameters { real<lower=2, upper=40> period; vector[2] a; real<lower=0> sigma; }
model {
  a ~ normal(0, 2);
  sigma ~ exponential(1);
  y ~ normal(a[1] * sin(2 * pi() * t / period) + a[2] * cos(2 * pi() * t / period), sigma);
}
"""

REGRESSION = """
data { int N; matrix[N, 3] x; vector[N] y; }
parameters { vector[3] beta; real<lower=0> sigma; }
model { beta ~ normal(0, 2); sigma ~ cauchy(0, 2); y ~ normal(x * beta, sigma); }
"""


def moments(log_weights, means, variances=0):
    """The mean and sd of a mixture, whose parts are the points of a grid."""
    weights = np.exp(log_weights - log_weights.max())
    weights /= weights.sum()
    mean = (weights * means).sum()
    return mean, np.sqrt((weights * ((means - mean) ** 2 + variances)).sum())


def hierarchy(rng):
    """From groups that the data tell apart to groups that they do not, which make a funnel."""
    groups = rng.integers(6, 30)
    s = rng.uniform(0.5, 1.5, groups)
    y = rng.normal(rng.normal(0, 3), np.hypot(s, np.exp(rng.uniform(np.log(0.7), np.log(5)))))
    log_tau = np.linspace(-14, 4, 2000)
    tau = np.exp(log_tau)
    precision = 1 / (s**2 + tau[:, None] ** 2)
    variance = 1 / (precision.sum(1) + 1 / 25)
    mean = variance * (precision @ y)
    fit = np.log(precision).sum(1) + np.log(variance) - precision @ y**2 + mean**2 / variance
    log_weights = fit / 2 - tau**2 / 50 + log_tau
    exact = {"mu": moments(log_weights, mean, variance), "tau": moments(log_weights, tau)}
    return {"J": groups, "y": y, "s": s}, exact | {"log_tau": moments(log_weights, log_tau)}


def mixture(rng):
    """The components can swap, into a mode that holds anything from half of the mass to none."""
    size, weight = rng.integers(15, 90), rng.uniform(0.2, 0.5)
    first = rng.normal(0, 1.5)
    second = first + rng.choice([-1, 1]) * rng.uniform(2, 6)
    y = np.where(rng.random(size) < weight, rng.normal(first, 1, size), rng.normal(second, 0.7, size))
    grid = np.linspace(-13, 13, 400)
    log_weights = -(grid[:, None] ** 2 + grid**2) / 18
    for z in y[:, None] - grid:
        parts = weight * np.exp(-(z[:, None] ** 2) / 2) + (1 - weight) / 0.7 * np.exp(-((z / 0.7) ** 2) / 2)
        log_weights += np.log(parts)
    exact = {"a": moments(log_weights, grid[:, None]), "b": moments(log_weights, grid)}
    return {"N": size, "y": y, "weight": weight}, exact


def normal_regression(gram, moment, y, prior_sd, sigma):
    """The log evidence, the axes of `gram`, and the coefficients' means and variances along those."""
    values, vectors = np.linalg.eigh(gram)
    along = np.einsum("...ij,...i->...j", vectors, moment)[..., None]
    variances = 1 / (values[..., None] / sigma**2 + 1 / prior_sd**2)
    means = variances * along / sigma**2
    fit = (np.log(variances) + means**2 / variances).sum(-2) - y @ y / sigma**2
    return fit / 2 - len(y) * np.log(sigma), vectors, means, variances


def wave(rng):
    """Two seasons of observations with a gap between them, so that the period has aliases."""
    size, gap = rng.integers(40, 90), rng.uniform(20, 90)
    t = rng.uniform(0, 20, size) + gap * (rng.random(size) < 0.5)
    period = np.exp(rng.uniform(np.log(2.5), np.log(20)))
    y = rng.normal(
        rng.uniform(1, 2) * np.sin(2 * np.pi * t / period + rng.uniform(0, 7)), rng.uniform(0.4, 1)
    )
    frequency, sigma = np.linspace(1 / 40, 1 / 2, 6000), np.geomspace(0.15, 3, 60)
    angles = 2 * np.pi * frequency[:, None] * t
    x = np.stack([np.sin(angles), np.cos(angles)], 1)
    log_evidence = normal_regression(x @ x.transpose(0, 2, 1), x @ y, y, 2, sigma)[0]
    log_weights = log_evidence - sigma + np.log(sigma) - 2 * np.log(frequency[:, None])
    exact = {"period": moments(log_weights, 1 / frequency[:, None]), "sigma": moments(log_weights, sigma)}
    return {"N": size, "t": t, "y": y}, exact


def regression(rng):
    """Slopes far outside their prior, which a large sigma can explain instead."""
    size = rng.integers(30, 120)
    x = rng.normal(0, 30, (size, 3))
    y = rng.normal(x @ rng.normal(0, rng.uniform(5, 30), 3), 2)
    sigma = np.geomspace(0.3, 1e5, 3000)
    log_evidence, vectors, means, variances = normal_regression(x.T @ x, x.T @ y, y, 2, sigma)
    log_weights = log_evidence - np.log1p((sigma / 2) ** 2) + np.log(sigma)
    slope = moments(log_weights, vectors[0] @ means, vectors[0] ** 2 @ variances)
    return {"N": size, "x": x, "y": y}, {"beta[1]": slope, "sigma": moments(log_weights, sigma)}


def error_of(summary, exact, checks_sd):
    """Names what is off by over five Monte Carlo errors. A cap keeps a large one from excusing anything."""
    for name, (mean, sd) in exact.items():
        got = summary[name]
        # An unsampled far mode with a thousandth of the mass moves the mean by 0.03 sd, and rules the sd.
        if abs(got["mean"] - mean) > 5 * min(got["mcse_mean"], 0.05 * sd) + (0 if checks_sd else 0.03 * sd):
            return f"mean of {name} is {got['mean']:.5g}, not {mean:.5g} with sd {sd:.3g}"
        if checks_sd and abs(got["sd"] - sd) > 5 * min(got["mcse_sd"], 0.08 * sd) + 0.02 * sd:
            return f"sd of {name} is {got['sd']:.5g}, not {sd:.5g}"
    return None


@pytest.mark.parametrize(
    ("program", "simulate"),
    [(HIERARCHY, hierarchy), (MIXTURE, mixture), (WAVE, wave), (REGRESSION, regression)],
    ids=["hierarchy", "mixture", "wave", "regression"],
)
def test_at_most_one_run_in_200_is_wrong_and_converged(warpfrog, program, simulate):
    warpfrog.write("model.stan", program)
    flagged, wrong = 0, []
    for seed in range(RUNS):
        data, exact = simulate(np.random.default_rng(seed))
        warpfrog.write("data.json", json.dumps({name: np.asarray(x).tolist() for name, x in data.items()}))
        words = ["model.stan", "--data", "data.json", "--device", "cpu", "--chains", 16, "--threads", 1]
        result = warpfrog.json("sample", *words, "--seed", seed, status=(0, 3))
        flagged += not result["converged"]
        if result["converged"] and (error := error_of(result["summary"], exact, simulate is hierarchy)):
            wrong.append(f"seed {seed}: {error}")
    print(
        f"\n{simulate.__name__}: of {RUNS} runs, {len(wrong)} wrong and converged, {flagged} flagged",
        *wrong[:8],
        sep="\n  ",
    )
    assert len(wrong) <= RUNS // 200, wrong
    assert flagged <= 0.75 * RUNS
