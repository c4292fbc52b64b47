from pathlib import Path

import pytest

import wloop.profile
from wloop.profile.files import Layer
from wloop.profile.records import load_records

BUNDLED = Path(wloop.profile.__file__).parent / "bundled"
KINDS = {"brief", "report", "decision"}


@pytest.fixture
def load(tmp_path):
    def load(toml, **schemas):
        (tmp_path / "records").mkdir()
        if toml:
            (tmp_path / "records.toml").write_text(toml, encoding="utf-8-sig")
        for name, text in schemas.items():
            (tmp_path / "records" / f"{name}.json").write_text(text, encoding="utf-8-sig")
        layers = [Layer(BUNDLED, False), Layer(tmp_path / "absent", False), Layer(tmp_path, True)]
        records, problems = load_records(layers)
        return set(records.kinds), [str(problem) for problem in problems]

    return load


@pytest.mark.parametrize("schema", ["audit.json", "records/audit.json", "report.json"])
def test_a_layer_adds_a_kind(load, schema):
    assert load(f"[records.audit]\nschema = '{schema}'", audit="{}") == (KINDS | {"audit"}, [])


def test_a_layer_changes_one_key(load):
    assert load("[records.report]\nwriters = ['person']") == (KINDS, [])


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ("writers = ['agent']", "records.audit.schema: is required"),
        ("schema = 'no.json'", "2:10: records.audit.schema: there is no file records/no.json"),
        ("schema = '../a.json'", "must name a .json file under records/"),
        ("shcema = 'a.json'", "did you mean schema?"),
        ("schema = 'report.json'\nwriters = ['agnet']", 'did you mean "agent"?'),
        ("schema = 'report.json'\nprojects.stat = 'x'", "no such field; did you mean state?"),
    ],
)
def test_a_layer_with_a_problem_is_left_out(load, keys, problem):
    kinds, [found] = load(f"[records.audit]\n{keys}\n[records.fine]\nschema = 'report.json'")
    assert kinds == KINDS
    assert problem in found


@pytest.mark.parametrize(
    ("text", "problem"),
    [("[]", "1:1: must be a JSON object"), ('{\n"a": }', "2:6: is not JSON: Expecting value")],
)
def test_a_replaced_schema_is_checked(load, text, problem):
    assert load("", report=text) == (KINDS, [f"records/report.json:{problem}"])
