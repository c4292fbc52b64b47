"""Vectors computed by Go's text/template, which are kept beside the repository and not in it."""

import json
import re
from pathlib import Path

import pytest

from wloop.lang.problems import LoadError
from wloop.lang.templates import Source, Templates

CASES = Path(__file__).resolve().parents[3] / "shared" / "cases" / "go-templates.json"

if CASES.exists():

    @pytest.mark.parametrize(
        "case", json.loads(CASES.read_text("utf-8"))["vectors"], ids=lambda case: case["name"]
    )
    def test_vector(case):
        source = Source("t", case["template"], "go")
        if "output" in case:
            assert Templates().render(source, case["data"]) == case["output"]
            return
        with pytest.raises(LoadError) as raised:
            Templates().render(source, case["data"])
        (problem,) = raised.value.problems
        assert problem.line == case["line"]
        if case["error"] == "exec":
            assert problem.column == int(re.match(r"template: t:\d+:(\d+)", case["go_message"])[1])
        else:
            with pytest.raises(LoadError):
                Templates().check(source, kind="instructions")
