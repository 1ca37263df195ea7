"""A damaged fit is refused, and one that another program has edited is not."""

import shutil
from pathlib import Path

import arviz
import h5netcdf
import h5py
import netCDF4
import pytest
import xarray

BLOCK = 512


@pytest.fixture
def fit(warpfrog):
    """A small fit with labels, which lie in HDF5's heap of strings."""
    model = [warpfrog.examples / "hierarchical.stan", "--data", warpfrog.examples / "farms.csv"]
    size = ["--chains", 2, "--draws", 10]
    warpfrog.run("sample", *model, *size, "--seed", 1, "--output", "fit.nc", status=(3,))
    return warpfrog.folder / "fit.nc"


def damage(path, start):
    whole = path.read_bytes()
    zeros = bytes(len(whole[start : start + BLOCK]))
    path.with_name("bad.nc").write_bytes(whole[:start] + zeros + whole[start + BLOCK :])
    return whole[start : start + BLOCK] != zeros


def summarize_damaged(warpfrog):
    """The exit status and the messages. A run that hangs fails the test."""
    with warpfrog.start("summary", "bad.nc") as process:
        try:
            _, err = process.communicate(timeout=60)
        finally:
            process.kill()
    return process.returncode, err


def test_every_zeroed_block_is_refused(warpfrog, fit):
    size = fit.stat().st_size
    for start in [*range(0, size, BLOCK), size - BLOCK, size - 16]:
        if damage(fit, start):
            status, err = summarize_damaged(warpfrog)
            assert status == 2 and "bad.nc" in err and "is damaged" in err, (start, err)


def test_a_fit_without_a_checksum_is_refused_if_its_strings_are_zeroed(warpfrog):
    old = Path(shutil.copy(Path(__file__).with_name("format_1.nc"), warpfrog.folder))
    damage(old, old.read_bytes().index(b"GCOL") + 16)
    status, err = summarize_damaged(warpfrog)
    assert status == 2 and "bad.nc: the file is damaged" in err


@pytest.mark.parametrize(
    "words",
    [["loo"], ["check"], ["predict"], ["prior"], ["diagnose"], ["report"], ["resume", "--draws", 20]],
)
def test_every_command_refuses_a_damaged_fit(warpfrog, fit, words):
    with h5py.File(fit) as file:
        damage(fit, file["unconstrained_posterior/position"].id.get_offset())
    assert "bad.nc: the file is damaged" in warpfrog.refusal(*words, "bad.nc")


def test_an_export_has_a_checksum_of_its_own(warpfrog, fit):
    warpfrog.run("export", fit, "--output", "more.nc")
    warpfrog.run("summary", "more.nc")
    with h5py.File(warpfrog.folder / "more.nc") as file:
        damage(warpfrog.folder / "more.nc", file["log_likelihood/yield"].id.get_offset())
    assert "is damaged" in warpfrog.refusal("summary", "bad.nc")


def set_with_h5py(path):
    with h5py.File(path, "r+") as file:
        file["posterior/mu"][...] = 7


def set_with_h5netcdf(path):
    with h5netcdf.File(path, "r+") as file:
        file["posterior/mu"][...] = 7


def set_with_netcdf4(path):
    with netCDF4.Dataset(path, "r+") as file:
        file["posterior/mu"][...] = 7


def set_with_xarray(path):
    posterior = xarray.load_dataset(path, group="posterior")[["mu"]]
    posterior["mu"][...] = 7
    posterior.to_netcdf(path, mode="a", group="posterior")


def set_with_arviz(path):
    with arviz.rc_context({"data.load": "eager"}):
        fit = arviz.from_netcdf(path).isel(draw=slice(2, None))
    fit.posterior["mu"][...] = 7
    fit.to_netcdf(str(path))


@pytest.mark.parametrize(
    "edit", [set_with_h5py, set_with_h5netcdf, set_with_netcdf4, set_with_xarray, set_with_arviz]
)
def test_an_edited_fit_opens(warpfrog, fit, edit):
    edit(fit)
    assert warpfrog.json("summary", fit)["summary"]["mu"]["mean"] == 7


def test_padding_is_no_damage_and_hides_none(warpfrog, fit):
    summary = warpfrog.json("summary", fit)
    whole = fit.read_bytes()
    for kept in whole[:-16], whole:
        fit.write_bytes(kept + bytes(100))
        assert warpfrog.json("summary", fit) == summary
    damage(fit, len(whole) - 2 * BLOCK)
    assert "is damaged" in warpfrog.refusal("summary", "bad.nc")


def test_the_checksum_of_an_earlier_release_still_holds(warpfrog):
    stored = Path(shutil.copy(Path(__file__).with_name("checksum_1.nc"), warpfrog.folder))
    assert stored.read_bytes()[-16:-8] == b"WFCHECK1"
    assert warpfrog.json("summary", stored)["chains"] == 2
