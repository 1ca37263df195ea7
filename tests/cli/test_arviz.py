"""Fits go to ArviZ, and ArviZ's files come back, through both of its engines."""

import json

import arviz
import h5py
import numpy as np
import pytest

AWKWARD = """
data { int N; int J; array[N] int<lower=1, upper=J> site; vector[N] y; matrix[0, 2] empty; }
parameters { real chain; vector[J] draw; real draw_dim_0; vector[0] none; }
model { y ~ normal(draw[site], 1); chain ~ std_normal(); draw_dim_0 ~ std_normal(); }
generated quantities { array[2, 3] int k = {{1, 2, 3}, {4, 5, 6}}; }
"""

each_engine = pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])


@each_engine
def test_a_fit_opens_in_arviz(warpfrog, engine):
    data = warpfrog.write("d.csv", "site,y\nZürich,1.5\nBern,-2\n")
    result = warpfrog.json("sample", warpfrog.write("m.stan", AWKWARD), "--data", data, "--seed", 7)
    fit = arviz.from_netcdf(warpfrog.folder / "m.nc", engine=engine)
    posterior, shape = fit.posterior, (result["chains"], result["draws"])

    assert posterior["chain_"].shape == shape
    assert posterior["chain_"].attrs["stan_name"] == "chain"
    assert posterior["none"].shape == (*shape, 0)
    assert posterior["k"].dtype == np.int32
    assert (posterior["k"].values == [[1, 2, 3], [4, 5, 6]]).all()
    bern, ours = posterior["draw_"].sel(draw_dim_0_="Bern").values, result["summary"]["draw[1]"]
    assert bern.mean() == pytest.approx(ours["mean"], rel=1e-12)
    assert arviz.ess(bern) == pytest.approx(ours["ess_bulk"], rel=1e-3)

    names = {"lp", "diverging", "energy", "tree_depth", "n_steps", "step_size", "acceptance_rate"}
    assert set(fit.sample_stats.data_vars) == names
    assert fit.sample_stats["diverging"].dtype == bool
    assert arviz.bfmi(fit).min() == pytest.approx(result["e_bfmi"], rel=0.05)
    assert fit.observed_data["y"].values.tolist() == [1.5, -2]
    assert fit.constant_data["site"].values.tolist() == [2, 1]
    assert fit.constant_data["N"] == 2
    assert fit.constant_data["empty"].shape == (0, 2)
    assert (fit.attrs["warpfrog_format"], fit.attrs["seed"], fit.attrs["program"]) == (1, 7, AWKWARD)
    assert json.loads(fit.attrs["settings"])["sampler"] == "nuts"


@each_engine
def test_summary_reads_what_arviz_writes(warpfrog, engine):
    random = np.random.default_rng(1)
    draws, diverging = random.normal(size=(4, 300, 2, 3)), np.arange(1200).reshape(4, 300) < 3
    arviz.from_dict(
        posterior={"m": draws, "flag": draws[..., 0, 0] > 0},
        sample_stats={"diverging": diverging},
        coords={"side": ["left", "right"]},
        dims={"m": ["side", "step"]},
    ).to_netcdf(str(warpfrog.folder / "a.nc"), engine=engine)
    result = warpfrog.json("summary", "a.nc", "--hdi", 0.8)
    ours = result["summary"]["m[2,1]"]
    assert ours["label"] == "m[right,1]"
    assert [ours["hdi_low"], ours["hdi_high"]] == arviz.hdi(draws[..., 1, 0].ravel(), 0.8).tolist()
    assert ours["rhat_nested"] is None
    assert result["summary"]["flag"]["mean"] == pytest.approx((draws[..., 0, 0] > 0).mean())
    assert result["divergences"] == 3


def test_a_part_of_a_fit_is_judged_anew(warpfrog):
    warpfrog.run("sample", *warpfrog.example("coin"), "--seed", 1)
    fit = arviz.from_netcdf(warpfrog.folder / "coin.nc")
    fit.isel(chain=[0, 1], draw=slice(10)).to_netcdf(str(warpfrog.folder / "part.nc"))
    assert not warpfrog.json("summary", "part.nc")["converged"]


def test_damaged_foreign_and_newer_files_are_refused(warpfrog):
    warpfrog.run("sample", *warpfrog.example("coin"), "--seed", 1)
    fit = warpfrog.folder / "coin.nc"
    (warpfrog.folder / "cut.nc").write_bytes(fit.read_bytes()[:-1000])
    assert "cut.nc is damaged" in warpfrog.refusal("summary", "cut.nc")
    h5py.File(warpfrog.folder / "other.h5", "w").close()
    assert "no posterior" in warpfrog.refusal("summary", "other.h5")
    with h5py.File(fit, "r+") as file:
        file.attrs["warpfrog_format"] = 2
    assert "version 2" in warpfrog.refusal("summary", fit)
