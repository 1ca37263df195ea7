"""The command on machines with a GPU, whose driver and libraries are the stand-ins of bench/stand_in."""

import json
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
NORMAL = ROOT / "bench/stand_in/normal.stan"
SMALL_RUN = ["--chains", 32, "--draws", 50, "--seed", 1, "--output", "fit.nc"]


@pytest.fixture
def stand_in(warpfrog, monkeypatch):
    folder = warpfrog.binary.parent / "stand-in"
    if not (folder / "libcuda.so.1").exists():
        pytest.skip("the stand-in driver is not built")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("WARPFROG_CUDA_PATH", str(folder))
    return folder


def test_summary_and_loo_stay_on_the_host_where_the_cuda_runtime_cannot_start(
    warpfrog, stand_in, monkeypatch
):
    warpfrog.json("sample", *warpfrog.example("regression"), "--device", "cpu", *SMALL_RUN, status=(0, 3))
    summary = warpfrog.json("summary", "fit.nc", "--device", "cuda")["summary"]
    assert summary == warpfrog.json("summary", "fit.nc", "--device", "cpu")["summary"]
    elpd = warpfrog.json("loo", "fit.nc", "--device", "cuda")["elpd_loo"]
    assert elpd == pytest.approx(warpfrog.json("loo", "fit.nc", "--device", "cpu")["elpd_loo"])
    monkeypatch.setenv("STAND_IN_CARDS", "0")
    assert "no usable GPU" in warpfrog.run("summary", "fit.nc", "--device", "cuda", status=(1,))[1]


def test_a_wrong_kernel_ends_the_run_before_any_draw(warpfrog, stand_in):
    # The stand-in answers every model as a standard normal.
    model = warpfrog.write(
        "wider.stan", "parameters { vector[3] x; } model { target += -0.499 * dot_self(x); }"
    )
    _, errors = warpfrog.run("sample", model, "--device", "cuda", *SMALL_RUN, status=(1,))
    assert "the GPU's kernel is wrong" in errors
    assert warpfrog.files() == [model]
    assert warpfrog.json("sample", NORMAL, "--device", "cuda", *SMALL_RUN, status=(0, 3))["device"] == "cuda"


def test_the_command_finds_the_wheels_of_its_own_environment(warpfrog, stand_in, monkeypatch):
    environment = warpfrog.folder / "env"
    wheel = environment / "lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib"
    wheel.mkdir(parents=True)
    shutil.copy(stand_in / "libnvrtc.so.13", wheel / "libnvrtc.so.12")
    (wheel / "libnvrtc-builtins.so.12.4").symlink_to("libnvrtc.so.12")
    (environment / "bin").mkdir()
    warpfrog.binary = Path(shutil.copy(warpfrog.binary, environment / "bin"))
    for name in ["WARPFROG_CUDA_PATH", "CUDA_HOME", "VIRTUAL_ENV", "CONDA_PREFIX"]:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("STAND_IN_DRIVER", "12020")
    report = warpfrog.json("doctor", "--device", "cpu")
    assert report["nvrtc"][0] == f"12.4 in {wheel}"
    assert report["cards"][0]["kernels"] == "NVRTC 12.4, machine code for sm_90"


def test_doctor_passes_every_sampler_on_the_cpu_and_says_what_to_install(warpfrog, stand_in, monkeypatch):
    monkeypatch.setenv("WARPFROG_CUDA_PATH", str(warpfrog.folder))
    text, _ = warpfrog.run("doctor")
    assert "Stand-in H100, sm_90" in text
    assert "warpfrog[cuda13]" in text
    report = warpfrog.json("doctor")
    passed = {trial["subject"] for trial in report["trials"] if trial["result"] == "passed"}
    assert passed >= {"nuts", "hmc", "chees", "metropolis", "slice"}
    assert report["trials"][-1]["result"] == "skipped"
    assert not warpfrog.json("doctor", "--device", "cuda", status=(1,))["passed"]


def test_doctor_fails_a_card_that_gives_wrong_numbers(warpfrog, stand_in, monkeypatch):
    # The usual cache may remember that these kernels passed with STAND_IN_KERNELS=emulated.
    monkeypatch.setenv("XDG_CACHE_HOME", str(warpfrog.folder / "cache"))
    report = warpfrog.json("doctor", "--device", "cuda", status=(1,))
    sampled = [trial for trial in report["trials"] if trial["subject"] != "summaries"]
    assert {trial["regime"] for trial in sampled} == {
        "batched",
        *(f"team:{size}" for size in [1, 32, 64, 128, 256]),
    }
    assert all(trial["result"] == "failed" and "kernel is wrong" in trial["detail"] for trial in sampled)


def test_doctor_fails_a_machine_that_can_run_nothing(warpfrog, stand_in, monkeypatch):
    monkeypatch.setenv("STAND_IN_CARDS", "0")
    monkeypatch.setenv("CXX", "no-such-compiler")
    assert "apt install g++" in json.dumps(warpfrog.json("doctor", status=(1,))["advice"])


def test_a_wrong_generated_quantity_ends_the_run_or_sends_it_to_the_cpu(warpfrog, stand_in, monkeypatch):
    model = warpfrog.write(
        "sizes.stan", NORMAL.read_text() + "generated quantities { real size = exp(x[1]); }"
    )
    monkeypatch.setenv("STAND_IN_FAULT", "exp")
    monkeypatch.setenv("XDG_CACHE_HOME", str(warpfrog.folder / "cache"))
    assert "for output" in warpfrog.run("sample", model, "--device", "cuda", *SMALL_RUN, status=(1,))[1]
    # Only a long run is worth a GPU, and its first note is all that is needed of it.
    with warpfrog.start(
        "sample", model, "--chains", 4096, "--thin", 1000, "--draws", 10, "--threads", 1
    ) as process:
        note = process.stderr.readline()
        process.kill()
    assert "using the CPU, since the GPU's kernel is wrong" in note
