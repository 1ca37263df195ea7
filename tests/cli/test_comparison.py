"""loo, compare, diagnose and export, with ArviZ as the reference."""

import csv
import resource
import subprocess
import sys

import arviz
import h5netcdf
import numpy as np
import pytest
from scipy import stats

each_engine = pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])


def normal_fit(y, sigma=1.0, name="y"):
    """Exact draws for the mean of normal data with a known sd."""
    rng = np.random.default_rng(1)
    mu = rng.normal(y.mean(), sigma / np.sqrt(y.size), (4, 250))
    means = mu.reshape(4, 250, *[1] * y.ndim) + 0 * y
    return arviz.from_dict(
        {"mu": mu},
        log_likelihood={name: stats.norm.logpdf(y, means, sigma)},
        posterior_predictive={name: rng.normal(means, sigma)},
        observed_data={name: y},
    )


def save(warpfrog, name, fit, **options):
    fit.to_netcdf(str(warpfrog.folder / name), **options)
    return name


def data(*shape):
    return np.random.default_rng(2).normal(size=shape)


@each_engine
def test_loo_reads_arviz_files_in_blocks(warpfrog, engine):
    # More observations than a block holds, and a block ends inside a row.
    fit = normal_fit(data(3, 7, 211))
    got = warpfrog.json("loo", save(warpfrog, "a.nc", fit, engine=engine, compress=False), "--pit")
    log_lik = fit.log_likelihood["y"].values.reshape(1000, -1)
    assert got["pointwise"]["p_waic"] == pytest.approx(log_lik.var(axis=0, ddof=1), rel=1e-9)
    assert got["pointwise"]["name"][211] == "y[1,2,1]"
    assert stats.kstest(got["pointwise"]["pit"], "uniform").pvalue > 0.001


def test_loo_agrees_with_arviz_and_names_an_outlier(warpfrog):
    fit = normal_fit(np.append(data(9), 9))
    got, want = warpfrog.json("loo", save(warpfrog, "a.nc", fit), "--pit"), arviz.loo(fit, pointwise=True)
    assert got["pointwise"]["elpd_loo"][:9] == pytest.approx(want.loo_i.values[:9], abs=0.01)
    assert got["pointwise"]["pit"] == pytest.approx(arviz.loo_pit(fit, y="y"), abs=0.01)
    assert (got["k_above"], got["mcse"]) == (1, None)
    table = warpfrog.run("loo", "a.nc")[0]
    assert "NOT RELIABLE" in table
    assert table.split("highest k")[1].splitlines()[1].startswith("y[10]")


def test_loo_refuses_what_it_would_have_to_guess(warpfrog):
    log_lik = -(data(2, 50, 3) ** 2)
    two = save(
        warpfrog, "two.nc", arviz.from_dict({"ll": log_lik}, log_likelihood={"a": log_lik, "b": log_lik})
    )
    assert "--observed" in warpfrog.refusal("loo", two)
    assert warpfrog.json("loo", two, "--observed", "a", "--observed", "b")["observations"] == 6
    assert warpfrog.json("loo", two, "--log-lik", "ll")["observations"] == 3
    assert "posterior_predictive" in warpfrog.refusal("loo", two, "--observed", "a", "--pit")
    assert "log_lik" in warpfrog.refusal("loo", warpfrog.write("d.csv", "chain,draw,mu\n1,1,0\n1,2,1\n"))
    log_lik[1, 4, 2] = -np.inf
    message = warpfrog.refusal("loo", save(warpfrog, "inf.nc", arviz.from_dict({"log_lik": log_lik})))
    assert "log_lik[3] is -inf at draw 5 of chain 2" in message


def test_loo_holds_only_a_few_blocks(warpfrog):
    # An array that was never written takes no room on the disk, and 400 MB in memory.
    with h5netcdf.File(warpfrog.folder / "big.nc", "w") as file:
        group = file.create_group("log_likelihood")
        group.dimensions = {"chain": 4, "draw": 1000, "i": 12500}
        group.create_variable("y", ("chain", "draw", "i"), float, fillvalue=-1.0)
    peak = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], check=True); "
    peak += f"print(r.getrusage({resource.RUSAGE_CHILDREN}).ru_maxrss)"
    out = subprocess.check_output(
        [sys.executable, "-c", peak, warpfrog.binary, "loo", warpfrog.folder / "big.nc"]
    )
    assert b"-12500.0" in out
    assert int(out.split()[-1]) < 150_000


def test_compare_agrees_with_arviz(warpfrog):
    y = np.random.default_rng(3).standard_t(3, 150)
    fits = {"narrow": normal_fit(y, 1), "wide": normal_fit(y, 2)}
    files = [save(warpfrog, f"{name}.nc", fit) for name, fit in fits.items()]
    for options, ic, method in [
        ([], "loo", "stacking"),
        (["--criterion=waic", "--weights=pseudo-bma"], "waic", "pseudo-BMA"),
    ]:
        got, want = warpfrog.json("compare", *files, *options)["models"], arviz.compare(fits, ic, method)
        assert [model["name"] for model in got] == list(want.index)
        assert [model["elpd_diff"] for model in got] == pytest.approx(list(-want["elpd_diff"]), abs=0.05)
        assert [model["se_diff"] for model in got] == pytest.approx(list(want["dse"]), rel=0.01)
        assert [model["weight"] for model in got] == pytest.approx(list(want["weight"]), abs=0.002)


def test_compare_refuses_different_observations(warpfrog):
    y = data(20)
    first = save(warpfrog, "a.nc", normal_fit(y))
    for other, cause in [
        (normal_fit(y[1:]), "20 observations"),
        (normal_fit(y[::-1]), "y[1] is"),
        (normal_fit(y, name="z"), "z[1]"),
    ]:
        message = warpfrog.refusal("compare", first, save(warpfrog, "b.nc", other))
        assert "different observations" in message
        assert cause in message
    assert len(warpfrog.json("compare", first, "b.nc", "--ignore-names")["models"]) == 2
    assert "two fits" in warpfrog.refusal("compare", first)


def test_diagnose_agrees_with_arviz(warpfrog):
    x = data(4, 500)
    for t in range(1, 500):
        x[:, t] = 0.6 * x[:, t - 1] + 0.8 * x[:, t]
    posterior = {"x": x, "positive": abs(x), "coin": x > 0.5, "one": 0 * x + 1, "broken": x + np.inf}
    fit = arviz.from_dict(
        {name: 1.0 * draws for name, draws in posterior.items()}, sample_stats={"energy": x}
    )
    result = warpfrog.json("diagnose", save(warpfrog, "a.nc", fit))
    got = result["variables"]
    assert result["not_finite"] == ["broken"]
    assert result["e_bfmi"] == pytest.approx(arviz.bfmi(fit), rel=1e-2)
    assert got["x"]["autocorrelation"] == pytest.approx(arviz.autocorr(x).mean(axis=0)[:51], abs=1e-12)
    quantiles = got["x"]["ess_quantile"]
    assert quantiles["ess"] == pytest.approx(
        [arviz.ess(x, method="quantile", prob=p) for p in quantiles["probability"]], rel=0.01
    )
    for step in got["x"]["ess_growth"]:
        assert step["ess_bulk"] == pytest.approx(arviz.ess(x[:, : step["draws"]]), rel=0.02)
    ranks = stats.rankdata(x).reshape(x.shape) - 0.5
    assert got["x"]["ranks"] == [np.histogram(chain, 20, (0, 2000))[0].tolist() for chain in ranks]
    assert np.sum(got["coin"]["ranks"], axis=0) == pytest.approx([100] * 20)

    kde = got["positive"]["kde"]
    assert np.trapezoid(kde["density"], kde["x"]) == pytest.approx(1, abs=1e-3)
    assert kde["density"] == pytest.approx(stats.halfnorm.pdf(kde["x"]), abs=0.12)
    assert "a constant" in warpfrog.run("diagnose", "a.nc")[0]
    assert set(warpfrog.json("diagnose", "a.nc", "--only", "x", "--show", "kde")["variables"]["x"]) == {"kde"}


def test_summary_discards_and_thins(warpfrog):
    x = data(2, 100)
    file = save(warpfrog, "a.nc", arviz.from_dict({"x": x}))
    got = warpfrog.json("summary", file, "--discard", 10, "--thin", 4)
    assert got["draws"] == 23
    assert got["summary"]["x"]["mean"] == pytest.approx(x[:, 10::4].mean())
    assert "leaves nothing" in warpfrog.refusal("summary", file, "--discard", 100)
    assert "--thin" in warpfrog.refusal("summary", file, "--thin", 0)


def test_cmdstan_files_come_back_exactly(warpfrog):
    log_lik = -(data(3, 40, 2, 3) ** 2)
    file = save(warpfrog, "a.nc", arviz.from_dict({"log_lik": log_lik}, sample_stats={"lp": data(3, 40)}))
    (warpfrog.folder / "out").mkdir()
    files = warpfrog.json("export", file, "--format", "cmdstan", "-o", "out/c.csv")["files"]
    assert files == ["out/c_1.csv", "out/c_2.csv", "out/c_3.csv"]
    assert "\nlp__,log_lik.1.1,log_lik.2.1,log_lik.1.2," in (warpfrog.folder / files[0]).read_text()
    back = arviz.from_cmdstan([str(warpfrog.folder / name) for name in files])
    assert (back.log_likelihood["log_lik"].values == log_lik).all()
    assert warpfrog.json("loo", "out") == warpfrog.json("loo", *files) == warpfrog.json("loo", file)
    assert "overwrite the input" in warpfrog.refusal(
        "export", *files, "--format", "cmdstan", "-o", "out/c.csv"
    )


def test_text_stays_text_in_a_tidy_csv(warpfrog):
    draws = {"=1+1": data(2, 3), "x": data(2, 3, 2), "gap": np.full((2, 3), np.nan)}
    fit = arviz.from_dict(draws, dims={"x": ["site"]}, coords={"site": ['a,"b"', "c;=d"]})
    warpfrog.run("export", save(warpfrog, "a.nc", fit), "-o", "t.csv", "--labels", "--discard", 1)
    header, *rows = csv.reader((warpfrog.folder / "t.csv").read_text().splitlines())
    assert header == ["chain", "draw", "'=1+1", 'x[a,"b"]', "x[c;=d]", "gap"]
    assert [float(cell) for cell in rows[2][:5]] == [2, 1, draws["=1+1"][1, 1], *draws["x"][1, 1]]
    assert warpfrog.json("summary", "t.csv")["summary"]["gap"]["mean"] is None


def test_a_failed_export_keeps_the_old_file(warpfrog):
    file = save(warpfrog, "a.nc", arviz.from_dict({"x": data(2, 500)}))
    warpfrog.write("t.csv", "old")

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    error = warpfrog.run(
        "export", file, "-o", "t.csv", status=(1,), preexec_fn=limit_files, restore_signals=False
    )[1]
    assert "cannot write the draws to t.csv" in error
    assert (warpfrog.folder / "t.csv").read_text() == "old"
    assert warpfrog.files() == ["a.nc", "t.csv"]
    assert "overwrite the input" in warpfrog.refusal("export", file, "-o", file)


SITES = """
data { int N; int J; array[N] int<lower=1, upper=J> site; vector[N] y; }
parameters { vector[J] mu; }
model {
  mu ~ normal(0, 3);
  y ~ normal(mu[site], 1);
}
"""


@each_engine
def test_a_fit_gives_loo_and_groups_from_its_program(warpfrog, engine):
    y = data(30)
    rows = "".join(f"{'AB'[i % 2]},{value}\n" for i, value in enumerate(y))
    warpfrog.run(
        "sample",
        warpfrog.write("m.stan", SITES),
        "--data",
        warpfrog.write("d.csv", "site,y\n" + rows),
        "--seed",
        1,
    )
    got = warpfrog.json("loo", "m.nc", "--pit")
    assert got["lines"] == [{"line": 6, "text": "y ~ normal(mu[site], 1);"}]
    others = np.tile([y[::2].sum(), y[1::2].sum()], 15) - y
    exact = stats.norm(others / (14 + 1 / 9), np.sqrt(1 + 1 / (14 + 1 / 9)))
    assert got["elpd_loo"] == pytest.approx(exact.logpdf(y).sum(), abs=0.3)
    assert got["pointwise"]["pit"] == pytest.approx(exact.cdf(y), abs=0.08)

    warpfrog.run("export", "m.nc", "-o", "once.nc")
    warpfrog.run(
        "export",
        "once.nc",
        "-o",
        "all.nc",
        "--groups",
        "log_likelihood,posterior_predictive,prior,prior_predictive",
    )
    fit = arviz.from_netcdf(warpfrog.folder / "all.nc", engine=engine)
    means = np.tile(fit.posterior["mu"].values, 15)
    assert np.allclose(fit.log_likelihood["y"], stats.norm.logpdf(y, means), rtol=1e-12)
    assert (fit.posterior_predictive["y"] - means).std() == pytest.approx(1, abs=0.03)
    assert fit.prior["mu"].sel(mu_dim_0="B").std() == pytest.approx(3, abs=0.2)
    assert fit.prior_predictive["y"].std() == pytest.approx(np.sqrt(10), abs=0.2)
    assert arviz.loo_pit(fit, y="y") == pytest.approx(got["pointwise"]["pit"], abs=0.01)
    assert "--groups" in warpfrog.refusal("export", "m.nc", "-o", "x.nc", "--groups", "loglik")
