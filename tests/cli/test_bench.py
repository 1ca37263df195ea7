import pytest

QUICK = ["--device", "cpu", "--seconds", 0.05]


def test_bench_gives_a_curve_up_to_the_chains_asked_for(warpfrog):
    (curve,) = warpfrog.json("bench", *warpfrog.example("coin"), *QUICK, "--chains", 10)["curves"]
    assert (curve["device"], curve["regime"]) == ("cpu", "lanes")
    assert [point["chains"] for point in curve["points"]] == [1, 4, 10]
    rates = [
        point[f"{kind}_per_second"] for point in curve["points"] for kind in ("gradients", "leapfrog_steps")
    ]
    assert all(0 < rate < 1e13 for rate in [*rates, curve["arithmetic_limit"], curve["memory_limit"]])


def test_bench_says_where_it_ends_a_curve_early(warpfrog):
    out, err = warpfrog.run("bench", *warpfrog.example("coin"), "--device", "cpu", "--seconds", 1e-12)
    assert "stops at 4 chains" in err
    assert "leapfrog steps/s" in out
    assert [line.split()[0] for line in out.splitlines()[-2:]] == ["1", "4"]


@pytest.mark.parametrize(
    "option", [("--chains", 0), ("--chains", 65537), ("--seconds", 0), ("--device", "tpu")]
)
def test_bench_refuses_a_bad_option(warpfrog, option):
    assert option[0].strip("-") in warpfrog.refusal("bench", *warpfrog.example("coin"), *option)


@pytest.mark.parametrize("parameters", ["", "real x; int<lower=0, upper=1> k;"])
def test_bench_refuses_a_program_without_a_full_gradient(warpfrog, parameters):
    program = warpfrog.write("model.stan", f"parameters {{ {parameters} }} model {{}}")
    assert "continuous" in warpfrog.refusal("bench", program)
