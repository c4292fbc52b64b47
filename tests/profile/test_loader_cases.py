"""The loader's conformance cases. They live outside the project, and run where they are."""

import importlib.util
import tomllib
from pathlib import Path

import pytest

CASES = Path(__file__).parents[3] / "shared/cases/loader"

if CASES.is_dir():

    @pytest.mark.parametrize(
        "case", sorted(path.parent.name for path in CASES.glob("*/expect.toml"))
    )
    def test_case(wloop, case):
        spec = importlib.util.spec_from_file_location("loader_cases", CASES / "run.py")
        runner = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(runner)
        expect = tomllib.loads((CASES / case / "expect.toml").read_text())
        wloop.env["WLOOP_PROFILE"] = str(CASES / case / "profile")

        result = wloop.run("profile", "check", code=0 if expect["ok"] else 1)

        lines = (result.out + result.err).splitlines()
        for problem in expect.get("problem", []):
            assert any(runner.reports(line, problem) for line in lines), (problem, lines)
