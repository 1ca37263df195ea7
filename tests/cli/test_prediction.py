import json
import math
import random
import statistics

import h5py
import pytest

LINE = """
data { int N; vector[N] x; vector[N] y; }
transformed data { vector[N] z = x - mean(x); }
parameters { real a; real b; }
model { a ~ normal(0, 100); b ~ normal(0, 100); y ~ normal(a + b * z, 0.1); }
"""


def fit_line(warpfrog, *options, program=LINE, y="[1,3,5]", output="line.nc"):
    data = ["--set", "N=3", "--set", "x=[0,1,2]", "--set", f"y={y}"]
    warpfrog.run("sample", warpfrog.write("line.stan", program), *data, "--seed", 1, "-o", output, *options)
    return output


def near(value, sd, draws):
    return pytest.approx(value, abs=4.5 * sd / math.sqrt(draws))


def simulated_line(rows, seed):
    generator = random.Random(seed)
    x = [generator.uniform(0, 4) for _ in range(rows)]
    return {"N": rows, "x": x, "y": [1 + 2 * value + generator.gauss(0, 0.5) for value in x]}


def exact_line(data, x):
    """The posterior mean and variance of the line at x, with flat priors and noise of sd 0.5."""
    slope, intercept = statistics.linear_regression(data["x"], data["y"])
    spread = statistics.pvariance(data["x"]) * data["N"]
    return intercept + slope * x, 0.25 * (1 / data["N"] + (x - statistics.fmean(data["x"])) ** 2 / spread)


def write_json(warpfrog, name, data):
    return warpfrog.write(name, json.dumps(data))


def fit_program(warpfrog, program, data, *options):
    files = [warpfrog.write("model.stan", program), "-d", write_json(warpfrog, "data.json", data)]
    return warpfrog.json("sample", *files, "--seed", 1, *options, status=(0, 3))["summary"]


def predict_rows(warpfrog, data, *options):
    return warpfrog.json("predict", "model.nc", "-d", write_json(warpfrog, "new.json", data), *options)


def test_predictions_p_values_and_errors_of_a_line_are_exact(warpfrog):
    data, held_out = simulated_line(20, 1), simulated_line(10, 2)
    program = """
    data { int N; vector[N] x; vector[N] y; }
    parameters { real a; real b; }
    model { real total = 0; for (n in 1:N) total += x[n]; y ~ normal(a + b * (x - total / N), 0.5); }
    """
    fit_program(warpfrog, program, data, "--ess", 8000)
    for rows, options in (data, []), (held_out, ["-d", write_json(warpfrog, "new.json", held_out)]):
        means, variances = zip(*(exact_line(data, x) for x in rows["x"]), strict=True)
        laws = [statistics.NormalDist(m, math.sqrt(v + 0.25)) for m, v in zip(means, variances, strict=True)]
        predicted = warpfrog.json("predict", "model.nc", *options)["predictions"].values()
        assert [row["mean"] for row in predicted] == near(means, 0.6, 8000)
        assert [row["expected"]["mean"] for row in predicted] == near(means, 0.3, 8000)
        assert [row["sd"] for row in predicted] == near([law.stdev for law in laws], 0.45, 8000)

        result = warpfrog.json("check", "model.nc", *options)
        check = result["variables"]["y"]
        assert result["held_out"] == (rows is held_out)
        low, _, high = statistics.quantiles(rows["y"], method="inclusive")
        assert check["statistics"]["iqr"]["observed"] == pytest.approx(high - low)
        assert check["pointwise"]["p_value"] == near(
            [d.cdf(y) for d, y in zip(laws, rows["y"], strict=True)], 0.5, 8000
        )
        centre, variance = exact_line(data, statistics.fmean(rows["x"]))
        of_mean = statistics.NormalDist(centre, math.sqrt(variance + 0.25 / rows["N"]))
        assert check["statistics"]["mean"]["p_value"] == near(
            of_mean.cdf(statistics.fmean(rows["y"])), 0.5, 8000
        )
        assert check["mse"] == near(
            statistics.fmean((m - y) ** 2 for m, y in zip(means, rows["y"], strict=True)), 0.15, 8000
        )
        scores = [math.log(d.pdf(y)) for d, y in zip(laws, rows["y"], strict=True)]
        assert result["log_score"]["pointwise"] == near(scores, 1, 8000)


def test_the_split_density_and_a_prior_that_needs_sampling_are_exact(warpfrog):
    program = """
    data { int N; vector[N] y; }
    parameters { real m; real<lower=0> s; }
    model { target += -0.5 * square(m - 1); s ~ exponential(2); y ~ normal(m, s); }
    """
    model = [warpfrog.write("model.stan", program), "--set", "y=[0.5,2]"]
    values = write_json(warpfrog, "values.json", {"m": 0.2, "s": 1.5})
    point = warpfrog.json("density", *model, "--values", values)["points"][0]
    prior = -0.5 * 0.8**2 + math.log(2) - 3
    likelihood = sum(math.log(statistics.NormalDist(0.2, 1.5).pdf(y)) for y in (0.5, 2))
    found = [point[key] for key in ("log_prior", "log_likelihood", "log_posterior")]
    assert found == pytest.approx([prior, likelihood, prior + likelihood], abs=1e-9)

    assert warpfrog.json("prior", *model, "--seed", 1, "-o", "prior.nc")["method"] == "nuts"
    with h5py.File(warpfrog.folder / "prior.nc") as file:
        assert file["prior_predictive"]["y"].shape[2:] == (2,)
        for name, mean, sd in ("m", 1, 1), ("s", 0.5, 0.5):
            draws = file["prior"][name][...].ravel().tolist()
            assert (statistics.fmean(draws), statistics.stdev(draws)) == near((mean, sd), 1.5 * sd, 1000)


def test_new_rows_need_no_outcome_weight_or_censoring_column(warpfrog):
    program = """
    data { int N; vector[N] x; vector[N] dose; vector[N] w; array[N] int censored; vector[N] y; }
    parameters { real a; real b; }
    transformed parameters { vector[N] mu = a + b * dose .* (x - mean(x)); }
    model {
      for (n in 1:N) {
        if (censored[n]) target += w[n] * normal_lccdf(y[n] | mu[n], 0.5);
        else target += w[n] * normal_lpdf(y[n] | mu[n], 0.5);
      }
    }
    generated quantities {
      vector[N] line = mu;
      vector[N] log_lik;
      for (n in 1:N) log_lik[n] = w[n] * normal_lpdf(y[n] | mu[n], 0.5);
    }
    """
    data = simulated_line(12, 1) | {"dose": [1] * 12, "w": [1, 2] * 6, "censored": [1, 0, 0] * 4}
    summary = fit_program(warpfrog, program, data)
    for x in [9], data["x"][::-1]:
        new = {"N": len(x), "x": x, "dose": [1] * len(x)}
        want = [summary["a"]["mean"] + summary["b"]["mean"] * (v - statistics.fmean(data["x"])) for v in x]
        rows = predict_rows(warpfrog, new)["predictions"].values()
        assert [row["expected"]["mean"] for row in rows] == pytest.approx(want)
    generated = predict_rows(warpfrog, new, "--generate")["summary"]
    assert {name: row["mean"] for name, row in generated.items()} == pytest.approx(
        {f"line[{n}]": mean for n, mean in enumerate(want, 1)}
    )
    # There are as many rows as in the fit, whose columns they still must not take.
    for lacking in "x", "dose":
        write_json(
            warpfrog, "new.json", {name: new[name] for name in new if name != lacking} | {"w": [3] * 12}
        )
        assert f"lacks '{lacking}'" in warpfrog.refusal("predict", "model.nc", "-d", "new.json")
    write_json(warpfrog, "new.json", new | {"y": data["y"]})
    assert "held-out data lacks" in warpfrog.refusal("check", "model.nc", "-d", "new.json")
    # A column that is set alone changes the fitted rows.
    rows = warpfrog.json("predict", "model.nc", "--set", f"dose={[0] * 12}")["predictions"]
    assert rows["y[5]"]["expected"]["mean"] == pytest.approx(summary["a"]["mean"])


def test_new_rows_need_no_data_for_a_standardised_outcome(warpfrog):
    program = """
    data { int N; vector[N] x; vector[N] y; }
    transformed data { vector[N] z = (y - mean(y)) / sd(y); }
    parameters { real a; real b; }
    model { z ~ normal(a + b * x, 0.2); }
    generated quantities { vector[N] line = mean(y) + sd(y) * (a + b * x); }
    """
    data = simulated_line(12, 1)
    summary = fit_program(warpfrog, program, data)
    new = {"N": 1, "x": [data["x"][3]]}
    (row,) = predict_rows(warpfrog, new)["predictions"].values()
    fitted = list(warpfrog.json("predict", "model.nc")["predictions"].values())[3]
    assert row["observed"] is None
    assert row["expected"] == pytest.approx(fitted["expected"])
    line = predict_rows(warpfrog, new, "--generate")["summary"]["line[1]"]
    assert line["mean"] == pytest.approx(summary["line[4]"]["mean"])


def test_the_second_half_of_a_series_does_not_get_the_states_of_the_first(warpfrog):
    program = """data { int T; vector[T] y; int ahead; }
    parameters { vector[T] level; }
    model { level[1] ~ normal(0, 5); level[2:T] ~ normal(level[1:(T - 1)], 1); y ~ normal(level, 1); }
    generated quantities { real forecast = level[T] + ahead * mean(y); }
    """
    summary = fit_program(warpfrog, program, {"T": 3, "y": [1, 2, 3], "ahead": 1})
    for command, new in ("check", {"T": 3, "y": [4, 5, 6]}), ("predict", {"T": 3}), ("predict", {"T": 2}):
        refusal = warpfrog.refusal(command, "model.nc", "-d", write_json(warpfrog, "new.json", new))
        assert "'level' has a value for each fitted row" in refusal and ":2:" in refusal
    forecast = predict_rows(warpfrog, {"ahead": 3}, "--generate")["summary"]["forecast"]
    assert forecast["mean"] == pytest.approx(summary["level[3]"]["mean"] + 6)


def test_new_data_is_centred_as_the_fitted_data_was(warpfrog):
    fit = fit_line(warpfrog, "--keep", "a")
    new = ["--set", "N=2", "--set", "x=[1,11]"]
    rows = warpfrog.json("predict", fit, *new)["predictions"]
    assert rows["y[2]"]["observed"] is None
    assert rows["y[2]"]["mean"] == near(23, 0.72, 1000)
    assert rows["y[1]"]["sd"] == near(0.1 * math.sqrt(4 / 3), 0.1, 1000)
    assert "lacks 'y'" in warpfrog.refusal("check", fit, *new)
    score = warpfrog.json("check", fit, *new, "--set", "y=[3,23]")["log_score"]["pointwise"][0]
    assert score == near(-0.5 * math.log(2 * math.pi * 0.01 * 4 / 3), 0.2, 1000)
    assert warpfrog.json("check", fit)["variables"]["y"]["r_squared"]["mean"] == near(
        1 - 0.005 / 4, 0.002, 400
    )


def test_fits_are_averaged_by_weight(warpfrog):
    fits = [fit_line(warpfrog), fit_line(warpfrog, y="[11,13,15]", output="high.nc")]
    result = warpfrog.json("predict", *fits, "--weights", "3,1")
    assert result["weights"] == [0.75, 0.25]
    assert result["predictions"]["y[2]"]["mean"] == pytest.approx(5.5, abs=0.03)
    assert "--weights" in warpfrog.refusal("predict", *fits, "--weights", "1")


def test_new_quantities_need_the_same_parameters(warpfrog):
    fit = fit_line(warpfrog)
    program = LINE + "generated quantities { real twice = 2 * b; }"
    summary = warpfrog.json("predict", fit, "--program", warpfrog.write("new.stan", program))["summary"]
    assert summary["twice"]["mean"] == pytest.approx(
        2 * warpfrog.json("summary", fit)["summary"]["b"]["mean"]
    )
    bounded = warpfrog.write("new.stan", program.replace("real b;", "real<lower=0> b;"))
    assert "constraints of 'b'" in warpfrog.refusal("predict", fit, "--program", bounded)


@pytest.mark.parametrize("rest", ["", "int n = 0; while (bernoulli_rng(0.5)) n += 1;"])
def test_a_declared_log_lik_wins(warpfrog, rest):
    program = LINE + "generated quantities { vector[N] log_lik = -2000 - x; " + rest + "}"
    fit = fit_line(warpfrog, "--keep", "a", program=program)
    assert warpfrog.json("check", fit)["log_score"]["pointwise"] == pytest.approx([-2000, -2001, -2002])


def test_a_log_lik_in_another_order_is_put_in_the_order_of_the_observations(warpfrog):
    for row, name in (("n", "y[1]"), ("N + 1 - n", "y[1]")):
        loop = f"for (n in 1:N) log_lik[{row}] = normal_lpdf(y[n] | a + b * z[n], 0.1);"
        fit = fit_line(warpfrog, program=LINE + "generated quantities { vector[N] log_lik; " + loop + "}")
        assert warpfrog.json("loo", fit)["pointwise"]["name"][0] == name


def test_new_rows_take_the_levels_of_the_fit(warpfrog):
    examples = warpfrog.examples
    warpfrog.run(
        "sample", examples / "hierarchical.stan", "-d", examples / "farms.csv", "--seed", 1, status=(0, 3)
    )
    header, *rows = (examples / "farms.csv").read_text().splitlines()
    birch = next(n for n, row in enumerate(rows) if "Birch" in row)
    fitted = list(warpfrog.json("predict", "hierarchical.nc")["predictions"].values())[birch]
    new = warpfrog.write("new.csv", f"{header}\n{rows[birch]}\n")
    (predicted,) = warpfrog.json("predict", "hierarchical.nc", "-d", new)["predictions"].values()
    assert predicted["expected"] == pytest.approx(fitted["expected"])
    warpfrog.write("new.csv", f"{header}\n{rows[birch].replace('Birch', 'Yew')}\n")
    assert "Yew" in warpfrog.refusal("predict", "hierarchical.nc", "-d", new)


def test_levels_are_kept_where_they_label_nothing(warpfrog):
    program = warpfrog.write(
        "groups.stan",
        "data { int N; array[N] int g; vector[N] y; } parameters { vector[3] a; }"
        "model { y ~ normal(a[g], 0.01); }",
    )
    new = warpfrog.write("new.csv", "g\npear\nfig\n")
    old = warpfrog.write("old.csv", "g,y\npear,3\napple,1\nfig,2\n")
    warpfrog.run("sample", program, "-d", old, "--seed", 1)
    predictions = warpfrog.json("predict", "groups.nc", "-d", new)["predictions"]
    assert [row["mean"] for row in predictions.values()] == pytest.approx([3, 2], abs=0.01)
    warpfrog.run("sample", program, "-d", warpfrog.write("old.csv", "g,y\n3,3\n1,1\n2,2\n"), "--seed", 1)
    assert "given numbers" in warpfrog.refusal("predict", "groups.nc", "-d", new)


def test_indicators_need_the_levels_of_the_fit(warpfrog):
    program = warpfrog.write(
        "groups.stan",
        "data { int N; matrix[N, 2] x; vector[N] y; } parameters { vector[2] b; }"
        "model { y ~ normal(x * b, 0.01); }",
    )
    columns = ["--columns", "x=1,g"]
    old = warpfrog.write("old.csv", "g,y\nfig,2\npear,3\n")
    warpfrog.run("sample", program, "-d", old, *columns, "--seed", 1)
    predictions = warpfrog.json("predict", "groups.nc", "-d", old, *columns)["predictions"]
    assert [row["mean"] for row in predictions.values()] == pytest.approx([2, 3], abs=0.01)
    new = warpfrog.write("new.csv", "g\napple\npear\n")
    assert "apple" in warpfrog.refusal("predict", "groups.nc", "-d", new, *columns)


@pytest.mark.parametrize("width", ["int K; matrix[N, K]", "matrix[N, 4]"])
def test_one_new_row_gets_the_indicators_of_the_fit(warpfrog, width):
    program = warpfrog.write(
        "groups.stan",
        f"data {{ int N; {width} x; vector[N] y; }} parameters {{ vector[cols(x)] b; }}"
        "model { y ~ normal(x * b, 0.01); }",
    )
    old = warpfrog.write("old.csv", "g,h,y\nfig,7,2\npear,7,3\nplum,7,5\nfig,9,12\n")
    warpfrog.run("sample", program, "-d", old, "--columns", "x=1,g,factor(h)", "--seed", 1)
    for row, expected in [("pear,9", 13), ("fig,7", 2)]:
        new = warpfrog.write("new.csv", f"g,h\n{row}\n")
        predictions = warpfrog.json("predict", "groups.nc", "-d", new, "--columns", "x=1,g,h")["predictions"]
        assert predictions["y[1]"]["mean"] == pytest.approx(expected, abs=0.01)


def test_levels_that_are_numbers_are_not_taken_for_codes(warpfrog):
    program = warpfrog.write(
        "groups.stan",
        "data { int N; int J; array[N] int<upper=J> g; vector[N] y; } parameters { vector[J] a; }"
        "model { y ~ normal(a[g], 0.01); }",
    )

    def means(*data):
        return [row["mean"] for row in warpfrog.json("predict", "groups.nc", *data)["predictions"].values()]

    new = warpfrog.write("new.csv", "g\n2\n1\n")
    old = warpfrog.write("old.csv", "g,y\n0,0\n1,10\n2,20\n")
    sample = ["sample", program, "-d", old, "--seed", 1]
    warpfrog.run(*sample, "--columns", "g=factor(g)")
    assert means("-d", new) == pytest.approx([20, 10], abs=0.01)
    assert means("--set", "g=[3, 1]") == pytest.approx([20, 0], abs=0.01)
    assert "could be codes" in warpfrog.refusal("predict", "groups.nc", "--set", "g=[2, 1]")
    more = (
        (warpfrog.folder / program)
        .read_text()
        .replace("vector[N] y;", "vector[N] y; array[2] int<upper=J> h;")
    )
    more = ["--program", warpfrog.write("more.stan", more + "generated quantities { vector[2] m = a[h]; }")]
    generated = warpfrog.json("predict", "groups.nc", *more, "-d", warpfrog.write("h.csv", "h\n2\n1\n"))
    assert generated["summary"]["m[1]"]["mean"] == pytest.approx(20, abs=0.01)
    wrong_case = warpfrog.write("case.csv", "G,y\n2,20\n1,10\n0,0\n")
    assert 'g is the column "G"' in warpfrog.run("check", "groups.nc", "-d", wrong_case)[1]
    warpfrog.run("report", "groups.nc", "--truth", "a=[0, 10, 20]")
    assert "true value in 3 of 3" in (warpfrog.folder / "report.html").read_text()
    short = warpfrog.json(*sample, "--columns", "g=factor(g)", "--draws", 20, "--chains", 4, status=(3,))
    assert "a[0]" in str(short["warnings"]) and "a[3]" not in str(short["warnings"])

    # Codes need not reach the last group.
    warpfrog.write("old.csv", "g,y\n1,10\n2,20\n3,30\n")
    warpfrog.run(*sample)
    assert means("-d", new) == pytest.approx([20, 10], abs=0.01)


def test_the_prior_needs_no_outcomes_but_must_be_proper(warpfrog):
    data = ["--set", "N=1", "--set", "x=[0]", "--seed", 1]
    result = warpfrog.json("prior", warpfrog.write("line.stan", LINE), *data)
    assert result["method"] == "ancestral"
    assert result["predictions"]["y[1]"]["sd"] == near(100, 71, 4000)
    for prior in ("", "target += -exp(b);"):
        warpfrog.write("line.stan", LINE.replace("b ~ normal(0, 100);", prior))
        assert "improper: 'b'" in warpfrog.refusal("prior", "line.stan", *data)


def test_an_outcome_whose_draws_often_fail_has_no_summary(warpfrog):
    program = "data { int y; } parameters { real a; } model { a ~ normal(MEAN, 1); y ~ poisson_log(a); }"
    for mean, has_summary in (21, False), (1, True):
        warpfrog.write("counts.stan", program.replace("MEAN", str(mean)))
        outcome = warpfrog.json("prior", "counts.stan", "--set", "y=1", "--seed", 1)["predictions"]["y"]
        assert (outcome["failed"] == 0) == has_summary
        assert (outcome["mean"] is not None) == has_summary


def test_a_prior_that_overflows_is_refused_by_name(warpfrog):
    program = "parameters { real b; real<lower=0> tau; } model { tau ~ PRIOR; b ~ normal(0, inv_sqrt(tau)); }"
    warpfrog.write("vague.stan", program.replace("PRIOR", "gamma(0.001, 0.001)"))
    assert "'tau' is too vague" in warpfrog.refusal("prior", "vague.stan", "--seed", 1)
    warpfrog.write("vague.stan", program.replace("PRIOR", "gamma(0.1, 0.1)"))
    assert warpfrog.json("prior", "vague.stan", "--seed", 1)["method"] == "ancestral"
