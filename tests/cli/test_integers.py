"""Integer parameters and grids, through the command line."""

import csv
import itertools
import json
import math
from statistics import NormalDist

import pytest

# The second component's mean and weight are conjugate, so the labels' posterior can be enumerated.
LABELS = """data { int N; vector[N] y; }
    parameters { real<lower=0, upper=1> weight; real shift; array[N] int<lower=0, upper=1> z; }
    model { weight ~ beta(2, 2); shift ~ normal(2, 1); z ~ bernoulli(weight);
      for (n in 1:N) y[n] ~ normal(z[n] * shift, 1); }"""

# Given r, the count is geometric, so its prior falls only as the cube of its value.
HEAVY_TAIL = """data { real y; }
    parameters { real<lower=0, upper=1> r; int<lower=0> k; }
    model { r ~ beta(2, 3); k ~ neg_binomial(1, r / (1 - r)); y ~ normal(3.0 / (k + 1), 1); }"""


def log_beta(a, b):
    return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)


def weight_of_labels(labels, y):
    """Their unnormalised posterior probability, with the weight and the shift integrated out."""
    count = sum(labels)
    residuals = [value - 2 * label for label, value in zip(labels, y, strict=True)]
    shifted = sum(label * residual for label, residual in zip(labels, residuals, strict=True))
    squares = sum(residual**2 for residual in residuals) - shifted**2 / (count + 1)
    return math.exp(log_beta(2 + count, 2 + len(y) - count) - squares / 2) / math.sqrt(count + 1)


def prior_of_count(k):
    return math.exp(log_beta(3, 3 + k) - log_beta(2, 3))


def chance_up_to(row, limit):
    return sum(chance for value, chance in row["probabilities"].items() if int(value) <= limit)


def near(chance, ess):
    return pytest.approx(chance, abs=5 * math.sqrt(chance * (1 - chance) / ess) + 3 / ess)


def test_labels_have_their_exact_probabilities(warpfrog):
    y = [-1.2, -0.4, 0.3, 0.9, 1.4, 2.1, 2.6, 3.5]
    weights = {labels: weight_of_labels(labels, y) for labels in itertools.product((0, 1), repeat=len(y))}
    model = [warpfrog.write("labels.stan", LABELS), "--set", f"y={y}"]
    summary = warpfrog.json("sample", *model, "--seed", 1, "--chains", 16, "--ess", 10000)["summary"]
    for n in range(len(y)):
        chance = sum(weight for labels, weight in weights.items() if labels[n]) / sum(weights.values())
        row = summary[f"z[{n + 1}]"]
        assert row["probabilities"]["1"] == near(chance, row["ess_bulk"])


@pytest.fixture
def heavy_tail(warpfrog):
    return [warpfrog.write("tail.stan", HEAVY_TAIL), "--set", "y=0.2", "--seed", 1]


def test_a_heavy_tailed_integer_has_its_exact_posterior(warpfrog, heavy_tail):
    # The counts beyond these have less than a millionth of the mass.
    weights = [prior_of_count(k) * NormalDist(3 / (k + 1)).pdf(0.2) for k in range(20000)]
    k = warpfrog.json("sample", *heavy_tail, "--chains", 16, "--ess", 20000)["summary"]["k"]
    for limit in 0, 2, 10:
        assert chance_up_to(k, limit) == near(sum(weights[: limit + 1]) / sum(weights), 20000)


def test_a_heavy_tailed_integer_has_its_exact_prior(warpfrog, heavy_tail):
    k = warpfrog.json("prior", *heavy_tail)["summary"]["k"]
    for limit in 0, 2:
        assert chance_up_to(k, limit) == near(sum(map(prior_of_count, range(limit + 1))), k["ess_bulk"])


@pytest.mark.parametrize("sampler", ["metropolis", "slice"])
def test_integers_alone_work_without_a_gradient(warpfrog, sampler):
    program = (
        "data { int y; } parameters { int<lower=0> n; } model { n ~ poisson(400); y ~ binomial(n, 0.5); }"
    )
    model = [warpfrog.write("count.stan", program), "--set", "y=190"]
    n = warpfrog.json("sample", *model, "--sampler", sampler, "--seed", 1)["summary"]["n"]
    assert n["mean"] == pytest.approx(390, abs=5 * n["mcse_mean"])
    assert "must be summed out" in warpfrog.refusal("loo", "count.nc")


def sample_program(warpfrog, program, status):
    return warpfrog.json("sample", warpfrog.write("model.stan", program), "--seed", 3, status=(status,))


def test_a_flat_density_over_integers_is_sampled(warpfrog):
    n = sample_program(warpfrog, "parameters { int<lower=1, upper=6> n; }", 0)["summary"]["n"]
    assert n["probabilities"] == {str(value): near(1 / 6, 1000) for value in range(1, 7)}


def test_a_posterior_past_32_bits_has_not_converged(warpfrog):
    result = sample_program(
        warpfrog, "parameters { int<lower=0> n; } model { n ~ neg_binomial_2(3e9, 20); }", 3
    )
    assert "n reach the limit of a 32-bit integer" in result["warnings"][0]


@pytest.mark.parametrize(
    ("difference", "status"), [("sum(n) - 1000", 3), ("abs(n[1] - 5) + abs(n[2] - 7)", 0)]
)
def test_frozen_integers_are_told_from_certain_ones(warpfrog, difference, status):
    program = f"""parameters {{ array[2] int<lower=0> n; }}
        model {{ if ({difference} != 0) reject("impossible"); n[1] ~ binomial(1000, 0.2); }}"""
    start = warpfrog.write("start.json", json.dumps({"n": [5, 995 if status else 7]}))
    model = warpfrog.write("model.stan", program)
    result = warpfrog.json("sample", model, "--init", start, "--seed", 1, status=(status,))
    assert any("freezes n" in warning for warning in result["warnings"]) == bool(status)


@pytest.mark.parametrize(("share", "status"), [(0.5, 3), (1e-9, 0)])
def test_a_far_mode_of_an_integer_fails_the_run_if_it_has_mass(warpfrog, share, status):
    program = f"""parameters {{ int k; }}
        model {{ target += log_mix({share}, normal_lpdf(k | 500000, 2), normal_lpdf(k | 0, 2)); }}"""
    warnings = sample_program(warpfrog, program, status)["warnings"]
    assert any("where k is 500000" in warning for warning in warnings) == bool(status)


def test_starts_cover_a_wide_declared_range(warpfrog):
    program = """parameters { int<lower=0, upper=1000000> n; }
        model { target += log_mix(0.5, normal_lpdf(n | 20, 3), normal_lpdf(n | 900000, 3000)); }"""
    assert "disagree" in sample_program(warpfrog, program, 3)["warnings"][0]


def test_loo_sums_labels_out_even_if_the_fit_did_not_keep_them(warpfrog):
    warpfrog.run("sample", *warpfrog.example("labels"), "--seed", 1, "--keep", "p,means,sigma")
    mean = {name: row["mean"] for name, row in warpfrog.json("summary", "labels.nc")["summary"].items()}
    components = [(mean[f"p[{k}]"], NormalDist(mean[f"means[{k}]"], mean["sigma"])) for k in (1, 2)]
    data = json.loads((warpfrog.examples / "labels.json").read_text())
    fitted = sum(math.log(sum(p * normal.pdf(y) for p, normal in components)) for y in data["y"])
    loo = warpfrog.json("loo", "labels.nc")
    assert loo["elpd_loo"] == pytest.approx(fitted - 4, abs=1)
    assert loo["k_above"] == 0


def test_the_probabilities_of_labels_survive_the_fit(warpfrog):
    out, _ = warpfrog.run("sample", *warpfrog.example("labels"), "--seed", 1)
    assert "The probability of each value" in out
    rows = warpfrog.json("summary", "labels.nc")["summary"]
    assert "probabilities" not in rows["sigma"]
    for name in "z[1]", "z[200]":
        chances = rows[name]["probabilities"]
        assert sum(int(value) * chance for value, chance in chances.items()) == pytest.approx(
            rows[name]["mean"]
        )


def test_the_grid_of_a_coin_is_exact(warpfrog):
    program = "parameters { real<lower=0, upper=1> p; } model { 4 ~ binomial(11, p); }"
    grid = warpfrog.json("grid", warpfrog.write("coin.stan", program), "--points", 21)
    points = [i / 20 for i in range(21)]
    likelihood = [math.comb(11, 4) * p**4 * (1 - p) ** 7 for p in points]
    assert grid["axes"][0]["values"] == pytest.approx(points, rel=1e-9)
    assert grid["probability"] == pytest.approx([value / sum(likelihood) for value in likelihood], rel=1e-8)
    assert [math.exp(float(x)) for x in grid["log_density"]] == pytest.approx(likelihood, rel=1e-8)


@pytest.fixture
def three_axes(warpfrog):
    return warpfrog.write(
        "three.stan",
        """parameters { int<lower=0, upper=2> k; real<lower=0> rate; vector[1] x; }
        model { k ~ binomial(2, 0.25); rate ~ gamma(5, 2); x ~ normal(k, 1); }""",
    )


def test_a_grid_is_on_the_declared_scale_and_goes_to_csv(warpfrog, three_axes):
    grid = warpfrog.json("grid", three_axes, "--range", "rate=0:15:76", "--range", "x=-7:9", "-o", "grid.csv")
    assert grid["warnings"] == []
    assert grid["axes"][0]["probability"] == pytest.approx([9 / 16, 6 / 16, 1 / 16])
    assert grid["summary"]["rate"]["mean"] == pytest.approx(2.5, rel=1e-4)
    assert grid["summary"]["rate"]["mode"] == pytest.approx(2)
    assert grid["summary"]["x[1]"]["sd"] == pytest.approx(math.sqrt(1 + 3 / 8))
    with (warpfrog.folder / "grid.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [float(row["probability__"]) for row in rows] == grid["probability"]
    row = rows[(76 + 10) * 61 + 30]
    assert [float(row[name]) for name in ("k", "rate", "x[1]")] == pytest.approx([1, 2, 1])
    assert float(row["density__"]) == pytest.approx(math.exp(float(row["log_density__"])), rel=1e-4)


def test_a_grid_knows_a_bound_that_depends_on_a_parameter_from_a_cut(warpfrog):
    program = "parameters { real<lower=0, upper=1> a; real<lower=0, upper=a> b; } model { target += 9 * b; }"
    words = ["grid", warpfrog.write("wedge.stan", program), "--range"]
    assert warpfrog.json(*words, "b=0:1")["warnings"] == []
    assert "b cuts off" in warpfrog.json(*words, "b=0:0.999")["warnings"][0]


def test_default_axes_find_a_narrow_posterior_and_refuse_a_pole(warpfrog):
    program = "parameters { real<lower=0, upper=1> p; } model { %s; }"
    grid = warpfrog.json("grid", warpfrog.write("narrow.stan", program % "3 ~ binomial(100000, p)"))
    assert grid["warnings"] == []
    assert grid["summary"]["p"]["mean"] == pytest.approx(4 / 100002, rel=1e-3)
    assert grid["summary"]["p"]["sd"] == pytest.approx(2 / 100002, rel=1e-3)
    assert "infinite" in warpfrog.refusal("grid", warpfrog.write("pole.stan", program % "p ~ beta(0.1, 2)"))


def test_a_grid_warns_of_a_poor_range(warpfrog, three_axes):
    _, err = warpfrog.run("grid", three_axes, "--range", "rate=0:3", "--range", "x[1]=-50:50:11")
    assert "range of rate cuts off" in err
    assert "too coarse for x[1]" in err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--range 'rate=LOW:HIGH'"),
        (["--range", "rate=-1:1"], "declared to lie between"),
        (["--range", "rate=2:1"], "below the high end"),
        (["--range", "rate=1"], "expected NAME=LOW:HIGH"),
        (["--range", "speed=0:1"], "no parameter"),
        (["--range", "k=0:1.5"], "two 32-bit integers"),
        (["--range", "rate=0:1", "--range", "x=0:1", "--points", 100000], "the limit is"),
    ],
)
def test_a_grid_refuses_bad_ranges(warpfrog, three_axes, options, cause):
    assert cause in warpfrog.refusal("grid", three_axes, *options)


def test_a_grid_refuses_other_models(warpfrog):
    assert "has 205" in warpfrog.refusal("grid", *warpfrog.example("labels"))
    assert "tied" in warpfrog.refusal("grid", warpfrog.write("tied.stan", "parameters { simplex[2] p; }"))
