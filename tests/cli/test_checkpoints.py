"""Real signals, kills and full disks. Tests wait for what a run has written, never for the clock."""

import json
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
from waiting import STATE, records, wait_for_draws, wait_until

FIXTURES = Path(__file__).parent
FINISHED = (0, 3)
PLAIN = """data { real centre; } parameters { vector[3] x; }
model { x[1] ~ normal(centre, 1); x[2:3] ~ normal(x[1], 0.2); }
generated quantities { real y = normal_rng(x[1], 1); }"""
COUNTED = """data { real centre; } parameters { int<lower=0, upper=5> k; real x; }
model { k ~ binomial(5, 0.3); x ~ normal(centre + k, 2); }"""
EACH_STEP = ["--checkpoint-every", 0]
# It would take hours, and stays within one launch for as long as any test waits.
ENDLESS = ["--warmup", 100, "--draws", 10**5, "--thin", 10**4, *EACH_STEP]
BIRCH = 4.904  # the posterior mean in the fixtures, from a long run


def sample(warpfrog, *options, program=PLAIN, output="fit.nc"):
    model, data = warpfrog.write("model.stan", program), warpfrog.write("data.json", '{"centre": 2}')
    return [
        "sample",
        model,
        "--data",
        data,
        "--device",
        "cpu",
        "--seed",
        7,
        "--chains",
        8,
        "-o",
        output,
        *options,
    ]


def outputs(warpfrog):
    return [name for name in warpfrog.files() if name not in ("model.stan", "data.json")]


@pytest.fixture
def start(warpfrog):
    processes = []

    def start(*words, **options):
        processes.append(warpfrog.start(*words, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


def stop(process, signal_number=signal.SIGINT):
    process.send_signal(signal_number)
    out, err = process.communicate()
    assert process.returncode == 128 + signal_number, err
    return out, err


def arrays(path):
    with h5py.File(path) as file:
        groups = [file[name] for name in ("posterior", "sample_stats", "unconstrained_posterior")]
        return {array.name: array[()] for group in groups for array in group.values() if array.ndim > 1}


def assert_begins_with(longer, shorter):
    assert longer.keys() == shorter.keys()
    for name, values in shorter.items():
        assert np.array_equal(longer[name][:, : values.shape[1]], values), name


def assert_same_run(warpfrog, result, expected):
    def timeless(outcome):
        return {key: value for key, value in outcome.items() if key not in ("seconds", "output", "traffic")}

    assert timeless(result) == timeless(expected)
    assert_begins_with(arrays(warpfrog.folder / "fit.nc"), arrays(warpfrog.folder / "unbroken.nc"))


def processor_ticks(process):
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return int(fields[11]) + int(fields[12])


@pytest.mark.parametrize(
    ("program", "options"),
    [
        (PLAIN, ["--warmup", 6000, "--draws", 600, "--thin", 16]),
        (PLAIN, ["--sampler", "chees", "--ess", 4000, "--thin", 32]),
        (PLAIN, ["--sampler", "metropolis", "--warmup", 60000, "--draws", 600, "--thin", 100]),
        (PLAIN, ["--sampler", "slice", "--warmup", 10000, "--draws", 600, "--thin", 32]),
        (COUNTED, ["--warmup", 6000, "--draws", 600, "--thin", 16]),
    ],
    ids=["nuts", "chees", "metropolis", "slice", "integers"],
)
def test_twenty_kills_at_random_times_all_resume_to_the_same_draws(warpfrog, start, program, options):
    unbroken = warpfrog.json(
        *sample(warpfrog, *options, program=program, output="unbroken.nc"), status=FINISHED
    )
    checkpoint = warpfrog.folder / "fit.nc.checkpoint"

    def run_for(ticks):
        """Returns the processor time of a run that ended before it could be killed."""
        (warpfrog.folder / "fit.nc").unlink(missing_ok=True)
        process, spent = start(*sample(warpfrog, *options, *EACH_STEP, "--threads", 1, program=program)), 0
        while process.poll() is None and (
            (spent := processor_ticks(process)) < ticks or not records(checkpoint)
        ):
            time.sleep(0.002)
        process.kill()
        process.communicate()
        return None if checkpoint.exists() else spent

    whole, times, kills = run_for(float("inf")), random.Random(str(options)), 0
    while kills < 4:
        if run_for(times.uniform(0, whole)) is not None:
            continue
        kills += 1
        for name in ("model.stan", "data.json"):
            (warpfrog.folder / name).unlink()
        resumed = warpfrog.json("resume", "fit.nc", "--threads", 1 + kills % 2, status=FINISHED)
        assert_same_run(warpfrog, resumed, unbroken)
        assert outputs(warpfrog) == ["fit.nc", "unbroken.nc"]


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_the_draws_so_far_marked_as_incomplete(warpfrog, start, signal_number):
    process = start(*sample(warpfrog, *ENDLESS, "--json"))
    wait_for_draws(process, warpfrog.folder / "fit.nc.checkpoint", beyond=4)
    out, err = stop(process, signal_number)
    told = json.loads(out)
    assert (told["output"], told["checkpoint"], told["complete"]) == ("fit.nc", "fit.nc.checkpoint", False)
    assert "warpfrog resume fit.nc" in err
    for selection in ([], ["--discard", 1]):
        summary = warpfrog.json("summary", "fit.nc", *selection)
        assert (summary["complete"], summary["converged"]) == (False, False)
        assert "incomplete" in summary["warnings"][0]
    assert "is incomplete" in warpfrog.run("diagnose", "fit.nc")[1]
    assert "is incomplete" in warpfrog.run("export", "fit.nc", "-o", "draws.csv")[1]

    so_far = arrays(warpfrog.folder / "fit.nc")
    assert so_far["/posterior/x"].shape == (8, told["draws"], 3)
    (warpfrog.folder / "fit.nc.checkpoint").unlink()  # the fit alone will do
    assert warpfrog.json("resume", "fit.nc", "--draws", told["draws"] + 1, status=FINISHED)["complete"]
    assert_begins_with(arrays(warpfrog.folder / "fit.nc"), so_far)


def test_a_stopped_run_leaves_an_earlier_fit_whole_and_as_private(warpfrog, start):
    fit, checkpoint = warpfrog.folder / "it's a.nc", warpfrog.folder / "it's a.nc.checkpoint"
    fit.write_text("the old fit")
    fit.chmod(0o600)
    process = start(*sample(warpfrog, *ENDLESS, output=fit.name))
    wait_for_draws(process, checkpoint)
    command = stop(process)[1].splitlines()[-1]
    assert outputs(warpfrog) == ["it's a.incomplete.nc", fit.name, checkpoint.name]
    assert fit.read_text() == "the old fit"
    assert {(warpfrog.folder / name).stat().st_mode & 0o777 for name in outputs(warpfrog)} == {0o600}

    draws = warpfrog.json("summary", "it's a.incomplete.nc")["draws"]
    path = f"{warpfrog.binary.parent}:{os.environ['PATH']}"
    ended = subprocess.run(
        f"{command} --draws {draws + 1}",
        shell=True,
        cwd=warpfrog.folder,
        env={**os.environ, "PATH": path},
        check=False,
    )
    assert ended.returncode in FINISHED
    assert outputs(warpfrog) == [fit.name]
    assert warpfrog.json("summary", fit.name)["draws"] == draws + 1


def test_a_stop_does_not_wait_for_slow_generated_quantities(warpfrog, start):
    slow = """parameters { real<lower=0> x; } model { x ~ normal(0, 1); }
    generated quantities { real y = 0; for (i in 1:poisson_rng(1e6)) y += normal_rng(x, 1); }"""
    process = start(*sample(warpfrog, *ENDLESS, "--json", program=slow))
    wait_for_draws(process, warpfrog.folder / "fit.nc.checkpoint", beyond=4)
    assert "generated quantities are NaN" in json.loads(stop(process, signal.SIGTERM)[0])["warnings"][1]
    so_far = arrays(warpfrog.folder / "fit.nc")
    assert np.allclose(np.log(so_far["/posterior/x"]), so_far["/unconstrained_posterior/position"][..., 0])
    assert np.isnan(so_far["/posterior/y"]).any()


@pytest.mark.parametrize("centre", [2, 100])
def test_extending_a_fit_does_not_replace_it_with_another_run(warpfrog, start, centre):
    fit, checkpoint = warpfrog.folder / "fit.nc", warpfrog.folder / "fit.nc.checkpoint"
    warpfrog.run(*sample(warpfrog, "--draws", 30), status=FINISHED)
    first = arrays(fit)
    process = start(*sample(warpfrog, *ENDLESS, "--set", f"centre={centre}", "--json"))
    wait_for_draws(process, checkpoint)
    draws = json.loads(stop(process)[0])["draws"]
    assert "is of another run" in warpfrog.refusal("resume", "fit.nc", "--draws", 40)
    other = warpfrog.json("resume", checkpoint.name, "--draws", draws + 1, "-o", "other.nc", status=FINISHED)
    assert other["summary"]["x[1]"]["mean"] == pytest.approx(centre, abs=2)
    warpfrog.run("resume", "fit.nc", "--draws", 40, "--restart", status=FINISHED)
    assert_begins_with(arrays(fit), first)
    assert not checkpoint.exists()


def test_a_stopped_extension_takes_a_new_goal(warpfrog, start):
    fit = warpfrog.folder / "fit.nc"
    warpfrog.run(*sample(warpfrog, "--draws", 10, "--thin", 1000), status=FINISHED)
    process = start("resume", "fit.nc", "--draws", 10**5, *EACH_STEP, "--json")
    wait_for_draws(process, warpfrog.folder / "fit.nc.checkpoint", beyond=1)
    draws = json.loads(stop(process)[0])["draws"]
    so_far = arrays(warpfrog.folder / "fit.incomplete.nc")
    with h5py.File(fit, "a") as file:
        file.create_group("predictions")
    assert "would lack" in warpfrog.refusal("resume", "fit.nc", "--draws", draws + 1)
    assert "is a checkpoint" in warpfrog.refusal("summary", "fit.nc.checkpoint")
    with h5py.File(fit, "a") as file:
        del file["predictions"]
    note = warpfrog.run("resume", "fit.nc", "--draws", draws + 1, status=FINISHED)[1]
    assert "resuming fit.nc.checkpoint" in note
    assert_begins_with(arrays(fit), so_far)


@pytest.mark.parametrize("group", ["posterior", "constant_data", "sample_stats", "predictions"])
def test_extending_a_fit_loses_nothing_that_was_added_to_it(warpfrog, group):
    warpfrog.run(*sample(warpfrog, "--draws", 30), status=FINISHED)
    with h5py.File(warpfrog.folder / "fit.nc", "a") as file:
        file.require_group(group)["mine"] = [1.0, 2.0]
    assert "which the extended fit would lack" in warpfrog.refusal("resume", "fit.nc", "--draws", 40)
    warpfrog.run("resume", "fit.nc", "--draws", 40, "-o", "more.nc", status=FINISHED)


@pytest.mark.parametrize("place", ["/", "posterior", "posterior/x", "posterior/chain"])
def test_extending_a_fit_loses_no_attribute(warpfrog, place):
    warpfrog.run(*sample(warpfrog, "--draws", 30), status=FINISHED)
    with h5py.File(warpfrog.folder / "fit.nc", "a") as file:
        file[place].attrs["units"] = "kg"
    assert f'"the attribute units of {place}"' in warpfrog.refusal("resume", "fit.nc", "--draws", 40)


def test_a_stop_in_warm_up_leaves_a_checkpoint_that_goes_on(warpfrog, start):
    checkpoint = warpfrog.folder / "fit.nc.checkpoint"
    process = start(*sample(warpfrog, "--warmup", 10**9, *EACH_STEP))
    wait_until(process, lambda: records(checkpoint).count(STATE) > 3)
    assert stop(process, signal.SIGTERM)[0] == ""
    assert outputs(warpfrog) == [checkpoint.name]
    assert "`warpfrog resume fit.nc` continues it" in warpfrog.refusal("summary", "fit.nc")
    note = start("resume", "fit.nc").stderr.readline()
    assert int(note.removeprefix("note: resuming fit.nc.checkpoint after ").removesuffix(" of warm-up\n")) > 0


def test_a_run_is_saved_by_default_even_within_an_endless_launch(warpfrog, start):
    checkpoint = warpfrog.folder / "fit.nc.checkpoint"
    long_launch = ["--sampler", "hmc", "--steps", 10**6, "--step-size", 0.01, "--warmup", 0, "--thin", 10**5]
    process = start(*sample(warpfrog, *long_launch, "--draws", 100))
    wait_until(process, lambda: records(checkpoint))
    process.kill()
    process.wait()
    process = start("resume", "fit.nc")
    assert "resuming" in process.stderr.readline()
    stop(process)
    assert outputs(warpfrog) == [checkpoint.name]


def test_a_signal_ends_the_compiler_too(warpfrog, start, tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiler")
    compiler, alive = folder / "c++", folder / "alive"
    os.mkfifo(alive)
    compiler.write_text(f"#!/bin/sh\nsleep 100000 > '{alive}'\n")
    compiler.chmod(0o755)
    process = start(*sample(warpfrog), env={**os.environ, "CXX": str(compiler)})
    with alive.open() as pipe:
        stop(process, signal.SIGTERM)
        assert pipe.read() == ""  # it ends when its last writer does
    assert "fit.nc" not in outputs(warpfrog)


def test_two_runs_do_not_write_one_checkpoint(warpfrog, start):
    process = start(*sample(warpfrog, *ENDLESS))
    wait_for_draws(process, warpfrog.folder / "fit.nc.checkpoint")
    assert "another run is writing" in warpfrog.refusal("resume", "fit.nc")
    assert "another run is writing" in warpfrog.refusal(*sample(warpfrog, "--restart"))
    assert process.poll() is None


def test_sample_does_not_destroy_the_checkpoint_of_a_long_run(warpfrog):
    checkpoint = Path(shutil.copy(FIXTURES / "sampling_1.checkpoint", warpfrog.folder / "fit.nc.checkpoint"))
    before = checkpoint.read_bytes()
    refusal = warpfrog.refusal(*sample(warpfrog))
    assert "`warpfrog resume fit.nc` continues it, and --restart discards it" in refusal
    warpfrog.refusal(*sample(warpfrog, "--restart", program="parameters { real x } "))
    assert checkpoint.read_bytes() == before
    warpfrog.run(*sample(warpfrog, "--restart"))
    assert outputs(warpfrog) == ["fit.nc"]

    shutil.copy(FIXTURES / "warmup_1.checkpoint", checkpoint)
    assert "which this run replaces" in warpfrog.run(*sample(warpfrog))[1]
    assert outputs(warpfrog) == ["fit.nc"]


@pytest.mark.parametrize("program", [PLAIN, COUNTED, "generated quantities { real y = normal_rng(0, 1); }"])
def test_resume_extends_a_fit_and_keeps_its_draws(warpfrog, program):
    fit = warpfrog.folder / "fit.nc"
    warpfrog.run(*sample(warpfrog, "--draws", 30, program=program), status=FINISHED)
    first, whole = arrays(fit), fit.read_bytes()
    assert "complete already" in warpfrog.run("resume", "fit.nc", status=FINISHED)[1]
    assert "at least the 30" in warpfrog.refusal("resume", "fit.nc", "--draws", 29)
    assert warpfrog.json("resume", "fit.nc", "--draws", 50, "-o", "more.nc", status=FINISHED)["draws"] == 50
    assert fit.read_bytes() == whole
    result = warpfrog.json("resume", "more.nc", "--ess", 3000)
    assert min(element["ess_bulk"] for element in result["summary"].values()) > 2500
    assert_begins_with(arrays(warpfrog.folder / "more.nc"), first)
    assert outputs(warpfrog) == ["fit.nc", "more.nc"]


@pytest.mark.parametrize(
    ("fixture", "name", "draws"),
    [
        ("format_1.nc", "fit.nc", 20),
        ("incomplete_1.nc", "fit.nc", None),
        ("sampling_1.checkpoint", "fit.nc.checkpoint", None),
        ("warmup_1.checkpoint", "fit.nc.checkpoint", 0),
    ],
)
def test_files_of_each_format_stay_resumable(warpfrog, fixture, name, draws):
    shutil.copy(FIXTURES / fixture, warpfrog.folder / name)
    result = warpfrog.json("resume", name, "--ess", 400, "--device", "cpu", status=FINISHED)
    level = result["summary"]["level[2]"]
    assert level["label"] == "level[Birch]"
    assert abs(level["mean"] - BIRCH) < 5 * level["mcse_mean"]
    if draws != 0:
        earlier = arrays(FIXTURES / ("format_1.nc" if draws else "incomplete_1.nc"))
        kept = "/unconstrained_posterior/position"
        assert_begins_with({kept: arrays(warpfrog.folder / "fit.nc")[kept]}, {kept: earlier[kept]})
    assert outputs(warpfrog) == ["fit.nc"]


def test_a_truncated_or_foreign_file_gets_a_clear_error(warpfrog):
    checkpoint, fit = (
        (FIXTURES / "sampling_1.checkpoint").read_bytes(),
        (FIXTURES / "incomplete_1.nc").read_bytes(),
    )
    assert "nothing to resume" in warpfrog.refusal("resume", "fit.nc")
    for name, content, cause in [
        ("fit.nc.checkpoint", checkpoint[:100], "fit.nc.checkpoint: it is truncated"),
        ("fit.nc.checkpoint", b"my notes", "not a checkpoint"),
        ("fit.nc.checkpoint", checkpoint[:16] + b"\x63" + checkpoint[17:], "version 99"),
        ("fit.nc.checkpoint", checkpoint[:100] + b"?" + checkpoint[101:], "checksum"),
        ("fit.nc", fit[: len(fit) // 2], "fit.nc is damaged"),
        ("fit.nc", b"my notes", "not a fit"),
    ]:
        (warpfrog.folder / name).write_bytes(content)
        assert cause in warpfrog.refusal("resume", "fit.nc")
        assert (warpfrog.folder / name).read_bytes() == content
        assert outputs(warpfrog) == [name]
        (warpfrog.folder / name).unlink()
    warpfrog.write("fit.nc.checkpoint", "my notes")
    assert "is in the way" in warpfrog.refusal(*sample(warpfrog))


@pytest.mark.parametrize(("limit", "failing"), [(300_000, "checkpoint"), (1_200_000, "fit")])
def test_a_limit_on_file_size_leaves_the_old_fit_and_the_work(warpfrog, limit, failing):
    options = ["--warmup", 100, "--draws", 2000]
    unbroken = warpfrog.json(*sample(warpfrog, *options, output="unbroken.nc"))
    warpfrog.write("fit.nc", "the old fit")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    _, err = warpfrog.run(*sample(warpfrog, *options, *EACH_STEP), status=(1,), preexec_fn=limit_file_size)
    assert (
        f"cannot write the {failing}" in err and "File too large" in err and "`warpfrog resume fit.nc`" in err
    )
    assert (warpfrog.folder / "fit.nc").read_text() == "the old fit"
    assert outputs(warpfrog) == ["fit.nc", "fit.nc.checkpoint", "unbroken.nc"]
    assert_same_run(warpfrog, warpfrog.json("resume", "fit.nc"), unbroken)


def test_a_run_that_fills_its_disk_resumes_on_another(warpfrog):
    (warpfrog.folder / "small").mkdir()

    def with_small_disk(script):
        words = [
            "unshare",
            "-rm",
            "sh",
            "-c",
            f"mount -t tmpfs -o size=1400k tmpfs small && {script}",
            warpfrog.binary,
        ]
        return subprocess.run(
            [*map(str, words)], cwd=warpfrog.folder, capture_output=True, text=True, check=False
        )

    if not shutil.which("unshare") or with_small_disk("true").returncode != 0:
        pytest.skip("mounting is not allowed here")
    # It takes far more draws than its ESS, which no check could foresee.
    options = ["--sampler", "metropolis", "--thin", 1, "--ess", 3000]
    unbroken = warpfrog.json(*sample(warpfrog, *options, output="unbroken.nc"))
    words = " ".join(map(str, sample(warpfrog, *options, *EACH_STEP, output="small/fit.nc")))
    ended = with_small_disk(
        f'printf old > small/fit.nc; "$0" {words}; echo $?; cat small/fit.nc; echo; '
        '"$0" resume small/fit.nc -o fit.nc --json'
    )
    status, old, resumed = ended.stdout.splitlines()
    assert (status, old) == ("1", "old")
    assert "No space left on device" in ended.stderr and "draws of each chain" in ended.stderr
    assert_same_run(warpfrog, json.loads(resumed), unbroken)


def test_a_run_that_loses_its_device_resumes_on_it_or_on_the_cpu(warpfrog):
    words = sample(warpfrog, "--warmup", 40, "--draws", 100, *EACH_STEP)
    words[words.index("cpu")] = "emulated"
    unbroken = warpfrog.json(*words, status=FINISHED)
    (warpfrog.folder / "fit.nc").rename(warpfrog.folder / "unbroken.nc")
    _, err = warpfrog.run(*words, status=(1,), env={**os.environ, "WARPFROG_EMULATED_FAULT": "lost:15"})
    assert "device was lost" in err and "`warpfrog resume fit.nc`" in err
    _, err = warpfrog.run("resume", "fit.nc", "--device", "cpu", "-o", "cpu.nc", status=FINISHED)
    assert "the run began on emulated" in err
    assert_same_run(warpfrog, warpfrog.json("resume", "fit.nc", status=FINISHED), unbroken)
