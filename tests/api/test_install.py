"""Installs the library, and uses it from an outside CMake project that knows nothing of the checkout."""

import json
import math
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MANUAL = (ROOT / "docs/cpp.md").read_text()

LINE = """
data { int N; vector[N] x, y; }
parameters { real alpha, beta; real<lower=0> sigma; }
model { alpha ~ normal(0, 5); beta ~ normal(0, 2); sigma ~ exponential(1);
  y ~ normal(alpha + beta * x, sigma); }
generated quantities { real y_at_7 = normal_rng(alpha + beta * 7, sigma); }
"""


def block(language):
    return re.search(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)[1]


class Outside:
    def __init__(self, folder):
        self.folder = folder
        self.prefix = folder / "moved"
        paths = [path for path in os.environ["PATH"].split(":") if not shutil.which("nvcc", path=path)]
        self.environment = {**os.environ, "PATH": ":".join([*paths, "/usr/bin"])}

    def run(self, *words, status=0):
        done = subprocess.run(words, cwd=self.folder, env=self.environment, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stderr if status == 2 else done.stdout

    def command(self, *words, status=0):
        return self.run(self.prefix / "bin/warpfrog", *words, status=status)

    def json(self, *words):
        return json.loads(self.command(*words, "--json"))


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    outside = Outside(tmp_path_factory.mktemp("outside"))
    folder = outside.folder
    outside.run("cmake", "--install", ROOT / "build", "--prefix", folder / "installed")
    (folder / "installed").rename(outside.prefix)
    shutil.copytree(Path(__file__).parent, folder / "source")
    (folder / "manual").mkdir()
    (folder / "manual/CMakeLists.txt").write_text(block("cmake"))
    (folder / "manual/growth.cpp").write_text(block("cpp"))
    settings = {"CMAKE_PREFIX_PATH": outside.prefix, "MANUAL": folder / "manual"}
    settings["CMAKE_CXX_FLAGS"] = "-Wall -Wextra -Wpedantic -Werror"
    settings["CMAKE_NO_SYSTEM_FROM_IMPORTED"] = "ON"
    outside.run(
        "cmake", "-G", "Ninja", "-S", "source", "-B", "build", *(f"-D{k}={v}" for k, v in settings.items())
    )
    outside.run("cmake", "--build", "build")
    outside.printed = outside.run("build/manual/growth")
    return outside


def test_the_library(outside):
    outside.run("build/library_test")
    assert "log_likelihood = true" in outside.command("loo", "bare.nc", status=2)


def test_the_manuals_model_has_the_posterior_of_its_stan_program(outside):
    data = {
        name: json.loads(f"[{numbers}]") for name, numbers in re.findall(r"> (\w) = {(.*)};", block("cpp"))
    }
    (outside.folder / "data.json").write_text(json.dumps({"N": len(data["y"]), **data}))
    (outside.folder / "stan.stan").write_text(LINE)
    theirs = outside.json("sample", "stan.stan", "--data", "data.json", "--ess", "4000", "--seed", "2")[
        "summary"
    ]
    ours = outside.json("summary", "line.nc")["summary"]
    assert ours.keys() == theirs.keys()
    for name in theirs:
        for moment in ("mean", "sd"):
            error = math.hypot(ours[name][f"mcse_{moment}"], theirs[name][f"mcse_{moment}"])
            assert abs(ours[name][moment] - theirs[name][moment]) < 4 * error
    first, second = outside.json("compare", "line.nc", "stan.nc")["models"]
    assert abs(second["elpd_diff"]) < 4 * math.hypot(first["mcse"], second["mcse"])
    assert "Converged" in outside.printed and re.search(r"^line .*\nflat ", outside.printed, re.MULTILINE)


def test_commands_work_on_the_fit_of_a_function_or_say_why_not(outside):
    outside.command("diagnose", "line.nc")
    outside.command("export", "line.nc", "--output", "line.csv")
    assert len(outside.json("loo", "line.nc")["pointwise"]["pareto_k"]) == 12
    for words in (
        ["prior"],
        ["predict"],
        ["resume"],
        ["check"],
        ["loo", "--pit"],
        ["export", "--output", "more.nc"],
    ):
        assert "C++ function" in outside.command(*words, "line.nc", status=2)


def test_nothing_of_the_engine_or_of_other_libraries_is_exposed(outside):
    for header in (outside.prefix / "include").rglob("*.hpp"):
        for name in re.findall(r"#include (\S+)", header.read_text()):
            assert re.fullmatch(r'<\w+>|"warpfrog/\w+\.hpp"', name)
    package = "".join(path.read_text() for path in outside.prefix.rglob("*.cmake"))
    assert "INTERFACE_LINK_LIBRARIES" not in package and str(ROOT) not in package
    library = next(outside.prefix.rglob("libwarpfrog.so"))
    symbols = outside.run("nm", "--dynamic", "--defined-only", "--demangle", library).splitlines()
    assert [symbol for symbol in symbols if "warpfrog::api::" not in symbol] == []
    # A library with static thread-local storage may fail to load late in a process.
    assert "STATIC_TLS" not in outside.run("readelf", "--dynamic", library)
