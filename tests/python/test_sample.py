import copy
import gc
import json
import os
import pickle
import warnings
from concurrent.futures import ThreadPoolExecutor

import arviz
import numpy as np
import pytest
import xarray

import warpfrog
from warpfrog._data_tree import DataTreeFit
from warpfrog._groups import groups_of, read_groups

FLIPS = {"N": 8, "heads": [1, 0, 1, 1, 0, 1, 1, 1]}


def assert_same_as_file(fit, path):
    tree = xarray.load_datatree(path, engine="h5netcdf")
    groups = groups_of(fit)
    assert set(groups) == set(tree.children)
    for name, group in groups.items():
        expected = tree[name].to_dataset()
        xarray.testing.assert_identical(group, expected)
        assert [v.dtype for v in group.values()] == [v.dtype for v in expected.values()]
    assert {**fit.attrs, "created_at": ""} == {**tree.attrs, "created_at": ""}


def test_fit_is_the_file_of_the_command_line(fit, stored):
    assert_same_as_file(fit, stored)
    assert fit.converged
    assert os.listdir() == []


def test_output_is_written_too_and_may_then_be_overwritten(examples):
    fit = warpfrog.sample(examples / "coin.stan", FLIPS, output="coin.nc", draws=2000, seed=1)
    assert_same_as_file(fit, "coin.nc")
    assert os.listdir() == ["coin.nc"]
    os.truncate("coin.nc", 0)
    assert fit.posterior["theta"].mean() == pytest.approx(0.7, abs=0.01)


def test_large_arrays_outlive_their_fit_and_can_be_changed(examples):
    theta = warpfrog.sample(examples / "coin.stan", FLIPS, draws=2000, seed=1).posterior["theta"].values
    gc.collect()
    theta *= 2
    assert theta.flags.aligned
    assert theta.mean() == pytest.approx(1.4, abs=0.02)


def test_arviz_agrees(fit):
    theirs = arviz.summary(fit, round_to="none")
    ours = warpfrog.summary(fit).to_frame()
    np.testing.assert_allclose(
        theirs[["mean", "sd", "ess_bulk"]], ours[["mean", "sd", "ess_bulk"]], rtol=1e-6
    )
    assert "level[Birch]" in theirs.index
    assert "log_likelihood" not in groups_of(fit)
    loo = arviz.loo(fit)
    elpd = loo.elpd if hasattr(loo, "elpd") else loo.elpd_loo
    assert elpd == pytest.approx(warpfrog.loo(fit)["elpd_loo"], abs=0.02)
    assert not hasattr(fit, "prior")


def test_a_data_tree_serves_as_well(stored, command):
    tree = DataTreeFit._from_groups(*read_groups(str(stored)))
    assert_same_as_file(tree, stored)
    assert tree.log_likelihood["yield"].shape[2] == 40
    assert warpfrog.loo(tree) == command("loo", stored)
    assert not hasattr(tree["posterior"], "log_likelihood")


def test_fits_can_be_pickled_copied_and_saved(fit, stored):
    for other in (pickle.loads(pickle.dumps(fit)), copy.deepcopy(fit)):
        assert_same_as_file(other, stored)
    fit.to_netcdf("saved.nc")
    assert warpfrog.summary("saved.nc") == warpfrog.summary(stored)


def test_program_text_may_include_files_of_the_working_folder(examples):
    with open("whole.stan", "w") as file:
        file.write((examples / "coin.stan").read_text())
    fit = warpfrog.sample("#include whole.stan\n", FLIPS, seed=1)
    assert "bernoulli" in fit.attrs["program"]


def test_starts_and_metric_come_from_memory(examples):
    options = dict(sampler="nuts", warmup=0, draws=1, step_size=1e-9, max_depth=1, seed=1)
    with pytest.warns(warpfrog.ConvergenceWarning):
        fit = warpfrog.sample(
            examples / "coin.stan", FLIPS, init=[{"theta": 0.2}, {"theta": 0.9}], metric=[2.5], **options
        )
    np.testing.assert_allclose(fit.posterior["theta"][:, 0], [0.2, 0.9], atol=1e-6)
    assert json.loads(fit.attrs["settings"])["metric_values"]["inv_metric"]["values"] == [2.5]


def test_only_a_failed_run_warns_and_at_the_callers_line(examples):
    with pytest.warns(warpfrog.ConvergenceWarning, match="ESS") as caught:
        fit = warpfrog.sample(examples / "coin.stan", FLIPS, chains=2, draws=20, seed=1)
    assert not fit.converged
    assert fit.warnings[0] in str(caught[0].message)
    assert caught[0].filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        warpfrog.sample(examples / "coin.stan", FLIPS, seed=1)


@pytest.mark.parametrize(
    "options",
    [{"chains": -1}, {"draws": 2.5}, {"sampler": "gibbs"}, {"draws": 9, "ess": 9}, {"output": "no/fit.nc"}],
)
def test_errors_have_the_messages_of_the_command_line(examples, command, options):
    words = [word for name, value in options.items() for word in (f"--{name}", value)]
    with pytest.raises(warpfrog.UserError) as error:
        warpfrog.sample(examples / "coin.stan", examples / "coin.json", **options)
    assert str(error.value) == command("sample", examples / "coin.stan", "-d", examples / "coin.json", *words)


def test_a_fault_in_program_text_names_its_line():
    with pytest.raises(ValueError, match=r"^model\.stan:2"):
        warpfrog.sample("parameters { real x; }\nmodel { x ~ normal(0, y); }")


def test_a_missing_compiler_is_a_fault_of_the_machine(examples, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(warpfrog.MachineError, match="no-such-compiler"):
        warpfrog.sample(examples / "coin.stan", FLIPS, device="cpu")


def test_threads_sample_and_analyse_at_once(examples):
    def analyse(seed):
        fit = warpfrog.sample(examples / "coin.stan", FLIPS, seed=seed % 2)
        fit.to_netcdf(f"{seed}.nc", engine="h5netcdf")
        return warpfrog.summary(fit), warpfrog.loo(f"{seed}.nc")

    alone = [analyse(0), analyse(1)]
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(analyse, range(12)))
    assert results == alone * 6
    assert results[0] != results[1]
