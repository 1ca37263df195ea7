"""loo, compare, check and prior on outcomes that are transformed, censored, inflated or fed back."""

import json

import numpy as np
import pytest
from scipy import stats


def fit(warpfrog, name, program, **data):
    values = {key: np.asarray(value).tolist() for key, value in data.items()}
    files = warpfrog.write(f"{name}.stan", program), "--data", warpfrog.write("d.json", json.dumps(values))
    warpfrog.run("sample", *files, "--seed", 1, "--threads", 1)
    return f"{name}.nc"


def test_models_of_y_and_of_its_logarithm_compare_rightly(warpfrog):
    n = 40
    y = np.exp(np.random.default_rng(1).normal(3, 0.5, n))
    head = "data { int N; vector[N] y; } transformed data { vector[N] z = log(y); } parameters { real mu; }"
    logged = head + "model { z ~ normal(mu, 0.5); }"
    scores = "generated quantities { vector[N] log_lik; for (n in 1:N) log_lik[%s] = %s; }"
    programs = {
        "direct": head + "model { y ~ lognormal(mu, 0.5); }",
        "logged": logged,
        "reversed": logged + scores % ("N + 1 - n", "normal_lpdf(z[n] | mu, 0.5)"),
    }
    fits = [fit(warpfrog, name, program, N=n, y=y) for name, program in programs.items()]
    others = (np.log(y).sum() - np.log(y)) / (n - 1)
    exact = stats.lognorm(0.5 * np.sqrt(n / (n - 1)), scale=np.exp(others))
    # The Monte Carlo error of each total is about 0.05.
    for model in warpfrog.json("compare", *fits)["models"]:
        assert model["elpd_loo"] == pytest.approx(exact.logpdf(y).sum(), abs=0.25)
        assert model["se_diff"] < 0.1
    assert warpfrog.json("loo", "logged.nc", "--pit")["pointwise"]["pit"] == pytest.approx(
        exact.cdf(y), abs=0.07
    )

    repeated = fit(
        warpfrog, "repeated", programs["direct"] + scores % ("n", "lognormal_lpdf(y[1] | mu, 1)"), N=n, y=y
    )
    assert "different observations" in warpfrog.refusal("compare", "direct.nc", repeated)


def test_a_true_model_of_censored_data_passes_its_checks_and_a_false_one_fails(warpfrog):
    program = """data { int N; int M; vector[N] y; real limit; real sigma; } parameters { real mu; }
    model { y ~ normal(mu, sigma); target += M * normal_lccdf(limit | mu, sigma); }"""
    whole = stats.norm.ppf((np.arange(200) + 0.5) / 200)
    data = {"N": 120, "M": 80, "y": whole[:120], "limit": stats.norm.ppf(0.6)}
    true = fit(warpfrog, "true", program, **data, sigma=1)
    pit = warpfrog.json("loo", true, "--pit")["pointwise"]["pit"]
    assert len(pit) == 200
    assert stats.kstest(pit, "uniform").pvalue > 0.1
    statistics = warpfrog.json("check", true)["variables"]["y"]["statistics"]
    assert all(0.2 < one["p_value"] < 0.8 for one in statistics.values())
    assert statistics["sd"]["observed"] == pytest.approx(1, abs=0.02)

    false = fit(warpfrog, "false", program, **data, sigma=0.5)
    assert warpfrog.json("check", false)["variables"]["y"]["statistics"]["sd"]["p_value"] > 0.99


def test_a_hurdle_predicts_rows_that_have_no_outcome(warpfrog):
    program = """data { int N; array[N] int<lower=0> y; } parameters { real<lower=0, upper=1> theta; }
    model { for (n in 1:N) if (y[n] == 0) 1 ~ bernoulli(theta);
                           else { 0 ~ bernoulli(theta); y[n] ~ poisson(3) T[1, ]; } }"""
    hurdle = fit(warpfrog, "hurdle", program, N=8, y=[0, 0, 0, 2, 5, 1, 3, 3])
    # theta is beta(4, 6), and an outcome's sd is 2.
    mean = pytest.approx(0.6 * 3 / -np.expm1(-3), abs=4.5 * 2 / np.sqrt(1000))
    assert warpfrog.json("check", hurdle)["variables"]["y"]["pointwise"]["prediction"] == [mean] * 8
    assert warpfrog.json("predict", hurdle, "--set", "N=1")["predictions"]["y[1]"]["mean"] == mean


def test_the_prior_runs_an_autoregression_forwards(warpfrog):
    program = """data { int N; vector[N] y; } parameters { real drift; }
    model { drift ~ normal(0, 0.1); y[1] ~ std_normal(); y[2:N] ~ normal(drift + y[1:N - 1], 1); }"""
    model = ["prior", warpfrog.write("walk.stan", program), "--set", "N=50", "--seed", 1]
    sd = np.sqrt(50 + 4.9**2)
    for outcomes in [], ["--set", f"y={[100] * 50}"]:
        last = warpfrog.json(*model, *outcomes)["predictions"]["y[50]"]
        assert (last["mean"], last["sd"]) == pytest.approx((0, sd), abs=4.5 * sd / np.sqrt(4000))


def test_a_density_is_compared_with_probabilities_only_where_it_is_flat(warpfrog):
    counts = "data { int N; array[N] int y; } parameters { real a; } model { y ~ poisson_log(a); }"
    reals = "data { int N; vector[N] y; } parameters { real a; real<lower=0> s; } model { y ~ normal(a, s); }"

    def fits(rate):
        y = np.random.default_rng(1).poisson(rate, 60)
        return fit(warpfrog, "counts", counts, N=60, y=y), fit(warpfrog, "reals", reals, N=60, y=y)

    assert "too high to stand for one" in warpfrog.refusal("compare", *fits(0.3))
    assert warpfrog.json("compare", *fits(100))["models"][1]["elpd_diff"] > -4


def test_an_outcome_whose_parameters_are_often_invalid_has_no_numbers(warpfrog):
    program = """data { int N; vector[N] x; array[N] int y; } parameters { real b; }
        model { b ~ normal(0, 1); y ~ poisson(5 + b * x); }"""
    stored = fit(warpfrog, "rates", program, N=4, x=[-0.5, 0, 0, 0.5], y=[5, 4, 6, 5])
    rows = warpfrog.write("new.json", json.dumps({"N": 2, "x": [0.5, 20], "y": [5, 5]}))
    near, far = warpfrog.json("predict", stored, "--data", rows)["predictions"].values()
    assert near["expected"]["mean"] == pytest.approx(5, abs=0.1)
    assert far["mean"] is None and far["expected"]["mean"] is None
    check = warpfrog.json("check", stored, "--data", rows)["variables"]["y"]
    assert check["mse"] is None and check["statistics"]["mean"]["p_value"] is None
    assert [p is None for p in check["pointwise"]["p_value"]] == [False, True]


def test_a_trend_by_row_number_is_refused_whatever_bounds_its_loop(warpfrog):
    program = """data { vector[6] x; vector[6] y; } parameters { real b; }
        model { for (t in 1:6) y[t] ~ normal(b * %s, 1); }"""
    rows = warpfrog.write("new.json", json.dumps({"x": [9, 8, 7, 6, 5, 4]}))
    data = {"x": np.arange(6), "y": np.arange(6)}
    trend = fit(warpfrog, "trend", program % "(t + x[t])", **data)
    assert "number of its row" in warpfrog.refusal("predict", trend, "--data", rows)
    plain = warpfrog.json("predict", fit(warpfrog, "plain", program % "x[t]", **data), "--data", rows)
    assert plain["predictions"]["y[1]"]["expected"]["mean"] == pytest.approx(9, abs=0.2)


def test_an_argument_outside_a_domain_rejects_though_its_result_is_unused(warpfrog):
    program = "parameters { real a; } transformed parameters { real z = %s; } model { a ~ normal(0, 1); }"
    points = warpfrog.write("points.json", "[[0.5], [1.5]]")
    for call in ("log1m(a)", "log1p(-a)", "acosh(2 - a)", "atanh(a)"):
        result = warpfrog.json("density", warpfrog.write("m.stan", program % call), "--at", points)
        assert [point["log_density"] == "-inf" for point in result["points"]] == [False, True], call
