from pathlib import Path

import pytest
import tomli

CASES = tomli.loads(Path(__file__).with_name("reference.toml").read_text("utf-8"))["case"]


@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case['solver']} {case['params']}")
def test_reference_value(case, summary):
    found = summary(case["solver"], **case["params"])
    expected = pytest.approx(case["expect"], abs=case["atol"], rel=0)
    assert {key: found[key] for key in case["expect"]} == expected
