import json
import re
import subprocess
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import warpfrog

ROOT = Path(__file__).resolve().parents[2]


def as_keywords(text):
    text = re.sub(r"--(metric|only) (dense|NAME)", r"\1='\2'", text).replace("--all", "all=True")
    return re.sub(r"--([a-z][a-z-]*)", lambda option: option[1].replace("-", "_") + "=", text)


@pytest.fixture(scope="session")
def examples():
    return ROOT / "models/examples"


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """Each test works in a folder of its own, and must leave no temporary file."""
    for name in ("work", "temporary"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    yield
    assert not list((tmp_path / "temporary").glob("warpfrog*"))


@pytest.fixture(scope="session")
def command():
    """Gives the JSON of a command line, or its error message. Options in them are spelt as in Python."""

    def run(*words, table=False):
        flags = [] if table else ["--json"]
        done = subprocess.run(
            [ROOT / "build/warpfrog", *map(str, words), *flags], capture_output=True, text=True
        )
        if done.returncode == 2:
            return as_keywords(done.stderr.partition("error: ")[2].rstrip("\n"))
        assert done.returncode in (0, 3), done.stderr
        if "--help" in words:
            return done.stdout
        return as_keywords(done.stdout) if table else json.loads(as_keywords(done.stdout))

    return run


@pytest.fixture
def farms(examples):
    return pd.read_csv(examples / "farms.csv")


@pytest.fixture(scope="session")
def stored(examples, command, tmp_path_factory):
    """The command line's fit to the farms."""
    path = tmp_path_factory.mktemp("stored") / "farms.nc"
    command(
        "sample", examples / "hierarchical.stan", "--data", examples / "farms.csv", "--seed", 1, "-o", path
    )
    return path


@pytest.fixture
def fit(examples, farms):
    return warpfrog.sample(examples / "hierarchical.stan", farms, seed=1)
