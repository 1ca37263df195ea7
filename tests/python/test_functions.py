import inspect
import math
import os
import re

import arviz
import numpy as np
import pandas as pd
import pytest
import xarray

import warpfrog
from warpfrog._groups import groups_of


def test_every_command_and_option_has_its_keyword(command):
    names = re.findall(r"^  ([a-z]+) {3,}", command("--help", table=True), re.MULTILINE)
    assert len(names) >= 14
    for name in names:
        function = getattr(warpfrog, name)
        options = set(
            re.findall(r"^  (?:-\w,)?--([a-z-]+)", command(name, "--help", table=True), re.MULTILINE)
        )
        keywords = {keyword.replace("_", "-") for keyword in inspect.signature(function).parameters}
        # A dict among the data stands for --set, and these two print no table that could be cut short.
        spare = {"help", "json", "set", *(["all"] if name in ("sample", "resume") else [])}
        assert options - spare - keywords == set(), name
        assert "threads" in options
        assert "threads: CPU threads" in function.__doc__


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("summary", {"hdi": 0.8, "only": ["tau", "level"], "thin": 2}, "--hdi 0.8 --only tau,level --thin 2"),
        ("diagnose", {"show": "ranks", "only": "mu", "bins": 5}, "--show ranks --only mu --bins 5"),
        ("loo", {"pit": True}, "--pit"),
        ("prior", {"draws": 100}, "--draws 100"),
        ("predict", {"interval": 0.5, "seed": 3}, "--interval 0.5 --seed 3"),
        ("check", {}, ""),
    ],
)
def test_a_fit_in_memory_gives_the_results_of_its_file(fit, stored, command, name, options, words):
    result = getattr(warpfrog, name)(fit, **options)
    assert result == command(name, stored, *words.split())
    assert result.table.split() == command(name, stored, *words.split(), table=True).split()
    assert os.listdir() == []


def test_changes_to_a_fit_count(fit, stored, command):
    cut = fit.sel(draw=slice(50, None))
    assert warpfrog.summary(cut, superchains=fit.attrs["superchains"]) == command(
        "summary", stored, "--discard", 50
    )
    before = float(fit.posterior["mu"].mean())
    fit.posterior["mu"].values[:] += 1
    assert warpfrog.summary(fit)["summary"]["mu"]["mean"] == pytest.approx(before + 1)


def test_draws_of_other_samplers_are_summarised():
    values = np.random.default_rng(1).normal(size=(3, 400, 2)).astype(np.float32)
    draws = xarray.Dataset({"x": (("site", "draw", "chain"), values)}, {"site": ["a", "b", "c"]})
    table = warpfrog.summary(draws).to_frame()
    assert list(table["label"]) == ["x[a]", "x[b]", "x[c]"]
    np.testing.assert_allclose(table["mean"], values.mean(axis=(1, 2)), atol=1e-6)


def test_compare_names_fits_by_their_keys(fit, stored, examples, farms):
    line = warpfrog.sample(examples / "regression.stan", farms, columns={"y": "yield", "x": "rain"}, seed=1)
    table = warpfrog.compare({"by farm v1.2": stored, "line": line}, ignore_names=True).to_frame()
    assert set(table.index) == {"by farm v1.2", "line"}
    assert table.loc["by farm v1.2", "elpd_loo"] == warpfrog.loo(fit)["elpd_loo"]
    assert table["weight"].sum() == pytest.approx(1)
    with pytest.raises(warpfrog.UserError, match=r"^fit_1 and fit_2 "):
        warpfrog.compare([fit, line])


def test_new_rows_are_coded_as_in_the_fit(fit):
    new = pd.DataFrame({"farm": ["Oak", "Birch"], "rain": [0.0, 2.0]})
    means = warpfrog.predict(fit, new, keep_draws=True).draws.predictive_mean["yield"]
    level, slope = fit.posterior["level"], fit.posterior["slope"]
    np.testing.assert_allclose(means[:, :, 1], level.sel(level_dim_0="Birch") + 2 * slope)
    with pytest.raises(warpfrog.UserError, match="keep_draws"):
        _ = warpfrog.predict(fit, new).draws


def test_added_groups_line_up_with_a_cut_fit(fit):
    cut = warpfrog.add_groups(fit.sel(draw=slice(10, None, 2)), ["log_likelihood", "posterior_predictive"])
    assert {"log_likelihood", "posterior_predictive"} <= set(groups_of(cut))
    mean = cut.posterior["level"].isel(level_dim_0=int(cut.constant_data["farm"][0]) - 1)
    mean = mean + cut.posterior["slope"] * float(cut.constant_data["rain"][0])
    z = (float(cut.observed_data["yield"][0]) - mean) / cut.posterior["sigma"]
    difference = cut.log_likelihood["yield"][:, :, 0] + z**2 / 2 + np.log(cut.posterior["sigma"])
    assert difference.shape == z.shape
    np.testing.assert_allclose(difference, -math.log(2 * math.pi) / 2)


def test_export_gives_its_files(fit):
    assert [file.name for file in warpfrog.export(fit, "-draws.csv", only="mu")] == ["-draws.csv"]
    np.testing.assert_allclose(pd.read_csv("-draws.csv")["mu"], fit.posterior["mu"].values.ravel())
    assert warpfrog.summary("-draws.csv")["chains"] == fit.attrs["chains"]
    warpfrog.export(fit, "full.nc")
    assert "yield" in arviz.from_netcdf("full.nc").log_likelihood


def test_commands_that_start_from_a_program(examples):
    coin, flips = examples / "coin.stan", {"heads": [1, 1, 0]}
    grid = warpfrog.grid(coin, flips, range={"theta": (0, 1, 201)})
    assert grid["summary"]["theta"]["mean"] == pytest.approx(0.6, abs=1e-3)
    assert grid["log_density"][0] == -math.inf
    assert warpfrog.density(coin, flips, at=np.zeros((1, 1)))["points"][0]["gradient"] == [0.5]
    parts = warpfrog.density(coin, flips, values={"theta": np.float32(0.5)})["points"][0]
    assert parts["log_likelihood"] == pytest.approx(3 * math.log(0.5))
    assert "cpu" in warpfrog.bench(coin, flips, chains=4, seconds=0.001, device="cpu").table


def test_resume_extends_a_fit_in_memory_or_in_its_file(examples):
    def sample(**options):
        return warpfrog.sample(examples / "coin.stan", examples / "coin.json", seed=1, **options)

    whole = sample(draws=300).posterior
    assert warpfrog.resume(sample(draws=200, output="coin.nc"), draws=300).posterior.identical(whole)
    assert warpfrog.summary("coin.nc")["draws"] == 200
    assert warpfrog.resume("coin.nc", draws=300).posterior.identical(whole)
    assert warpfrog.summary("coin.nc")["draws"] == 300


def test_a_report_is_written_only_where_asked(fit):
    page = warpfrog.report({"a <b>": fit}, truth={"mu": 5.0})
    assert "</html>" in page.html
    assert "<script" not in page._repr_html_()
    assert os.listdir() == []
    warpfrog.report(fit, "farms.html")
    assert os.listdir() == ["farms.html"]
