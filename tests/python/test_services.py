"""Python reaches the services directly, and their messages speak of keywords."""

import os
import subprocess
import sys

import pytest
import xarray

import warpfrog

COIN = "data { int N; array[N] int y; } parameters { real<lower=0, upper=1> p; } model { y ~ bernoulli(p); }"
FLIPS = {"y": [1, 1, 0]}
FUNNEL = "parameters { real v; vector[5] x; } model { v ~ normal(0, 3); x ~ normal(0, exp(v)); }"

pytestmark = pytest.mark.filterwarnings("ignore::warpfrog.DiagnosticWarning")


def use_every_command():
    fit = warpfrog.sample(COIN, FLIPS, seed=1, draws=100, init={"p": 0.5}, metric=[1.0])
    longer = warpfrog.resume(fit, draws=150)
    for command in (warpfrog.summary, warpfrog.diagnose, warpfrog.loo, warpfrog.check, warpfrog.prior):
        assert command(fit, threads=1).table
    assert len(warpfrog.compare({"a/b": fit, "c": longer})["models"]) == 2
    assert warpfrog.predict(fit, {"N": 2}, keep_draws=True).draws.posterior_predictive["y"].shape[2] == 2
    assert "q" in warpfrog.predict(fit, program=COIN + "generated quantities { real q = 1 - p; }")["summary"]
    assert warpfrog.prior(COIN, FLIPS, draws=100, keep_draws=True).draws.prior["p"].size == 100
    assert warpfrog.report(fit, truth={"p": 0.5})["output"] is None
    assert warpfrog.density(COIN, FLIPS, at=[[0]]) and warpfrog.density(COIN, FLIPS, values={"p": 0.5})
    assert warpfrog.grid(COIN, FLIPS) and warpfrog.bench(COIN, FLIPS, chains=1, seconds=0.001)
    assert fit.log_likelihood["y"].shape[2] == 3


def test_no_command_touches_a_folder(tmp_path, monkeypatch):
    use_every_command()  # the compiler needs files, so this fills the cache of kernels
    monkeypatch.setenv("TMPDIR", str(tmp_path / "temporary"))
    folders = [tmp_path / "work", tmp_path / "temporary"]
    for folder in folders:
        os.utime(folder, (0, 0))
    descriptors = len(os.listdir("/proc/self/fd"))
    use_every_command()
    assert [folder.stat().st_mtime for folder in folders] == [0, 0]
    assert len(os.listdir("/proc/self/fd")) <= descriptors


def test_a_fit_that_outgrows_memory_lies_on_the_disk_without_a_name(tmp_path):
    script = """
import warpfrog
fit = warpfrog.sample("parameters { vector[100] x; } model { x ~ std_normal(); }", chains=16, draws=3500,
                      warmup=20, max_depth=1, threads=1, seed=1, memory="300M")
print(abs(float(fit.posterior["x"].mean())) < 0.1, open("/proc/self/maps").read())
"""
    environment = {**os.environ, "TMPDIR": str(tmp_path / "temporary")}
    environment["PYTHONPATH"] = os.path.dirname(os.path.dirname(warpfrog.__file__))
    shown = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert shown.stdout.startswith("True"), shown.stderr
    assert f"{tmp_path}/temporary/.warpfrog-fit-" in shown.stdout
    assert os.listdir(tmp_path / "temporary") == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_accept": 2}, "target_accept= must be above 0 and below 1, but is 2"),
        ({"metric": "dence"}, "metric='dence' is not auto"),
        ({"chains": [1, 2]}, "chains= takes one value"),
        ({"chains": {"a": 1}}, "chains= does not take"),
        ({"restart": "often"}, "restart=True is true or false"),
        ({"precision": "--max-depth"}, "precision= must be double or single, but is `--max-depth`"),
    ],
)
def test_messages_name_keywords_and_leave_the_users_text_alone(options, message):
    with pytest.raises(warpfrog.UserError) as error:
        warpfrog.sample(COIN, FLIPS, **options)
    assert str(error.value).startswith(message)


def test_an_unknown_keyword_is_a_type_error():
    with pytest.raises(TypeError, match=r"sample\(\) got an unexpected keyword argument 'tune'"):
        warpfrog.sample(COIN, FLIPS, tune=10)


def test_stored_warnings_are_spelt_by_whoever_reads_them():
    fit = warpfrog.sample(FUNNEL, seed=1, chains=4, draws=100, warmup=0, step_size=2, output="funnel.nc")
    for warnings in (fit.warnings, warpfrog.summary("funnel.nc")["warnings"]):
        assert "step_size=" in " ".join(warnings) and "--" not in " ".join(warnings)
    stored = xarray.load_datatree("funnel.nc", engine="h5netcdf").attrs["warnings"]
    assert "--step-size" in stored and stored.isascii()


def test_an_export_of_a_fit_in_memory_has_the_permissions_of_a_new_file():
    warpfrog.export(warpfrog.sample(COIN, FLIPS, seed=1, draws=100), "coin.nc")
    open("other", "w").close()
    assert os.stat("coin.nc").st_mode == os.stat("other").st_mode
