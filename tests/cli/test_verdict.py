"""What a run learns beyond its draws is saved with it."""

import shutil
from pathlib import Path


def test_a_fit_with_state_of_version_2_resumes_with_its_moves_and_its_probe(warpfrog):
    """Its chains left a mode with e^-200 of the mass, and its step is too long for the neck of a funnel."""
    shutil.copy(Path(__file__).parent / "state_2.nc", warpfrog.folder / "fit.nc")
    result = warpfrog.json("resume", "fit.nc", "--draws", 60, "--device", "cpu", status=(3,))
    assert result["draws"] == 60
    assert any(move["kind"] != "to_mode" and move["place"].startswith("x = -") for move in result["moves"])
    assert any("times too long" in warning for warning in result["warnings"])


def test_a_fit_with_state_of_version_3_resumes_in_its_coordinates(warpfrog):
    """The effects of a funnel are standardised, and their scale is lognormal(0, 1.5)."""
    shutil.copy(Path(__file__).parent / "state_3.nc", warpfrog.folder / "fit.nc")
    result = warpfrog.json("resume", "fit.nc", "--draws", 2000, "--device", "cpu")
    assert result["reparameterised"] == ["effect"] and result["divergences"] == 0
    assert abs(result["summary"]["log_tau"]["sd"] - 1.5) < 0.1
