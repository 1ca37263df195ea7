"""Each test runs one page, and then checks what its prose claims. Tolerances allow for any seed."""

import json
import math
import re
import runpy
import shutil
import statistics

import numpy as np
import pandas
import pytest
from page import EXAMPLES, ROOT, Page


def test_every_page_has_its_test():
    for page in (ROOT / "docs/tutorials").glob("[a-z]*.md"):
        assert f"test_{page.stem.replace('-', '_')}" in globals()


def test_the_data_are_what_the_simulation_writes(tmp_path):
    runpy.run_path(shutil.copy(EXAMPLES / "make_data.py", str(tmp_path)), run_name="__main__")
    written = list(tmp_path.glob("*.csv"))
    assert written and all(file.read_text() == (EXAMPLES / file.name).read_text() for file in written)


def test_coin(tmp_path):
    page = Page("coin", tmp_path)
    sd = math.sqrt(11 * 11 / (22**2 * 23))
    page.says("a mean of {} and an sd of {}", 0.5, sd, within=0.0005)
    walk, timid, nuts = (
        page.json(f"summary {fit}.nc")["summary"]["theta"] for fit in ("walk", "timid", "coin")
    )
    for theta in (walk, nuts):
        assert (
            abs(theta["mean"] - 0.5) < 4 * theta["mcse_mean"] and abs(theta["sd"] - sd) < 4 * theta["mcse_sd"]
        )
    assert min(walk["ess_bulk"], walk["ess_tail"]) >= page.numbers("sample sizes reached {}")[0]
    assert timid["ess_bulk"] < page.numbers("worth fewer than {}")[0]
    assert page.draws("timid.nc")["accept_stat__"].mean() > 0.9
    assert 2 < walk["mcse_mean"] / nuts["mcse_mean"] < 4.5


def test_line(tmp_path):
    page = Page("line", tmp_path)
    last = page.json("prior line.stan --data line.csv --seed 1")["predictions"]["y[40]"]
    page.says("within about {} of zero", (last["high"] - last["low"]) / 2, within=2)
    draws = page.draws("line.nc")
    truth = page.numbers("an intercept of {}, a slope of {} and a scatter of {}")
    for name, value in zip(("intercept", "slope", "scatter"), truth, strict=True):
        assert abs(draws[name].mean() - value) < 2 * draws[name].std()
    page.says("a correlation of about {}", draws["intercept"].corr(draws["slope"]), within=0.06)
    near, far = ((draws["intercept"] + x * draws["slope"]).std() for x in (5, 15))
    page.says("about {} times less well", far / near, within=0.7)
    assert "corner" in page.json("report line.nc")["plots"]


def test_regression(tmp_path):
    page = Page("regression", tmp_path)
    page.says("about {} taller", page.json("summary seedlings.nc")["summary"]["beta[3]"]["mean"], within=0.12)
    fitted = page.json("check seedlings.nc")
    new = page.json(
        "check seedlings.nc --data seedlings_held_out.csv --columns y=height --columns x=light,water,soil"
    )
    page.says(
        "error is {}, against {}", *(each["variables"]["y"]["mse"] for each in (new, fitted)), within=0.15
    )
    score, elpd = new["log_score"]["total"], page.json("loo seedlings.nc")["elpd_loo"]
    page.says("It is {}, or", score, within=1)
    page.says("`elpd_loo` is {} for", elpd, within=1.2)
    page.says("or {} for each seedling", score / 60, within=0.015)
    page.says("seedlings, or {} for each", elpd / 120, within=0.015)
    page.says("About {} do", page.names["covered"], within=2)


def test_polynomials(tmp_path):
    page = Page("polynomials", tmp_path, within=2)
    line = page.json("check degree1.nc")["variables"]["y"]
    low, high = page.numbers("is between {} and {}")
    assert all(low < statistic["p_value"] < high for statistic in line["statistics"].values())
    residuals = (
        np.loadtxt(EXAMPLES / "curve.csv", delimiter=",", skiprows=1)[:, 1] - line["pointwise"]["prediction"]
    )
    assert max(residuals[:5].mean(), residuals[-5:].mean()) < 0 < residuals[10:20].mean()
    page.says("a `sigma` of {}", page.json("summary degree1.nc")["summary"]["sigma"]["mean"], within=0.02)
    errors = [float(number) for number in re.findall(r"Mean squared error (\d\.\d+)", page.output)[1:]]
    for k, degree in enumerate((1, 2, 9)):
        page.says(f"| {degree} | {{}} | {{}} |", *errors[2 * k : 2 * k + 2], within=0.008)
    assert errors[4] < errors[2] and errors[3] < errors[5] < errors[1]
    models = {
        model["name"]: model for model in page.json("compare degree1.nc degree2.nc degree9.nc")["models"]
    }
    assert list(models) == ["degree2", "degree9", "degree1"] and models["degree2"]["weight"] > 0.97
    wild = page.json("loo degree9.nc")
    failed = [k for k, value in enumerate(wild["pointwise"]["pareto_k"]) if value > 0.7]
    assert failed and all(min(k, 29 - k) < 4 for k in failed)
    page.says(
        "at {}, and flatters degree 9, at {}", models["degree2"]["elpd_waic"], wild["elpd_waic"], within=0.5
    )
    assert wild["elpd_waic"] > wild["elpd_loo"]
    assert "no column gives" not in page.errors


def test_funnel(tmp_path):
    page = Page("funnel", tmp_path)
    quantile = statistics.NormalDist(0, 1.5).inv_cdf(0.05)
    page.says("a 5% quantile of {}", quantile, within=0.005)
    by_hand = page.json("sample funnel_noncentred.stan --draws 1000 --seed 1")
    for good in (page.json("summary funnel_centred.nc"), by_hand):
        assert good["divergences"] == 0
        assert good["summary"]["log_tau"]["q5"] == pytest.approx(quantile, abs=0.12)
    # What a failed run gives varies widely, so its claims are about the median of several.
    runs, places = [], []
    for seed in range(5):
        options = f"--warmup 300 --draws 1000 --step-size 0.3 --seed {seed} --output stuck.nc --json"
        run = json.loads(page.shell(f"warpfrog sample funnel_centred.stan {options}", status=3))
        effect = run["summary"]["effect[1]"]["ess_bulk"]
        runs.append({**run["summary"]["log_tau"], "e_bfmi": run["e_bfmi"], "effect": effect})
        places += page.draws("stuck.nc").query("divergent__ == 1")["log_tau"].tolist()
    wrong = pandas.DataFrame(runs).median()
    assert statistics.median(places) < -1
    assert wrong["ess_bulk"] < page.numbers("worth under {}")[0] and wrong["effect"] > 1000
    assert wrong["rhat"] > 1.01 and wrong["e_bfmi"] < 0.3


def mean_of_birds(seen):
    """The abundance and the chance of detection are integrated out."""
    counts = np.arange(max(seen), 3000)
    lgamma = np.vectorize(math.lgamma)
    prior = np.log(counts + 1) - counts * math.log(1.05)
    ways = sum(lgamma(counts + 1) - lgamma(counts - y + 1) for y in seen)
    trials = len(seen) * counts
    logs = prior + ways + lgamma(6 + trials - sum(seen)) - lgamma(10 + trials)
    return np.average(counts, weights=np.exp(logs - logs.max()))


def test_integers(tmp_path):
    page = Page("integers", tmp_path)
    labels = page.json("summary labels.nc")["summary"]
    assert labels["z[1]"]["probabilities"]["2"] > 0.995
    page.says("a probability of {}", labels["z[12]"]["probabilities"]["1"], within=0.05)
    seen = np.loadtxt(EXAMPLES / "birds.csv", skiprows=1, dtype=int)
    page.says("we see {}, {}, {}, {}, {}, {}, {} and {} birds", *seen)
    exact = mean_of_birds(seen)
    page.says("exact posterior mean is {}", exact, within=0.05)
    fit = page.json("summary birds.nc")
    birds = fit["summary"]["birds"]
    assert abs(birds["mean"] - exact) < 4 * birds["mcse_mean"]
    assert fit["chains"] * fit["draws"] / birds["ess_bulk"] > page.numbers("over {} draws")[0]


def test_coming_from(tmp_path):
    page = Page("coming-from", tmp_path)
    fit = page.names["fit"]
    assert fit.converged
    for name, truth in (("a", 0.5), ("b", 0.3)):
        assert abs(fit.posterior[name].mean() - truth) < 3 * fit.posterior[name].std()
    manual = page.shell("for command in sample export predict summary; do warpfrog $command --help; done")
    assert all(option in manual for option in re.findall(r"--[a-z][a-z-]+", page.text))
