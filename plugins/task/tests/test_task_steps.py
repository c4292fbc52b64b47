"""What workflows do to tasks, and the properties that they set."""

import pytest
from pydantic import ValidationError

from tests.support.steps import run_step
from wloop.api import Unit
from wloop_plugin_task.steps import Setting, Verb


def test_steps_move_a_task_and_set_its_properties_once(wloop):
    unit = Unit("task", wloop.json("task", "new", "--title", "Write the doc")["id"])
    with wloop.engine() as engine:
        for name, arguments, said in [
            ("task.verb", {"verb": "wake"}, "is inbox"),
            ("task.verb", {"verb": "waiting", "on": "lee"}, "is waiting on lee"),
            ("task.verb", {"verb": "schedule", "until": "2099-03-01"}, "2099-03-01 00:00"),
            ("task.verb", {"verb": "wake"}, "is next"),
            ("task.set", {"prop": "priority", "value": 1}, "priority: 1"),
            ("task.set", {"prop": "due", "value": "2099-04-01"}, "due: 2099-04-01 00:00"),
            ("task.verb", {"verb": "dismiss"}, "is dismissed"),
        ]:
            for _ in range(2):
                assert run_step(engine, name, unit, **arguments).endswith(said)
        reading = engine.providers.read(unit)

    facts = reading.facts
    assert (reading.open, facts.category) == (False, "dropped")
    assert (facts.prop.priority, facts.prop.due.year) == ("1", 2099)
    logged = wloop.sql("select kind from wloop_events where kind like 'task.verb_%' order by id")
    verbs = ["new", "waiting", "schedule", "wake", "set", "set", "dismiss"]
    assert [kind for (kind,) in logged] == [f"task.verb_{verb}" for verb in verbs]
    assert "Priority: 1" in wloop.run("task", "show", unit.key).out
    assert list(wloop.json("task", "set", unit.key, "priority")["props"]) == ["due"]
    assert "is no property" in wloop.run("task", "set", unit.key, "colour", "red").line


@pytest.mark.parametrize(
    ("model", "arguments", "said"),
    [
        (Verb, {"verb": "schedule"}, "needs `until`"),
        (Verb, {"verb": "schedule", "until": "soon"}, "is not a time"),
        (Verb, {"verb": "done", "on": "lee"}, "only `waiting`"),
        (Setting, {"prop": "colour", "value": "red"}, "is no property"),
        (Setting, {"prop": "due", "value": "soon"}, "is not a time"),
    ],
)
def test_bad_arguments_are_refused_when_the_workflow_loads(model, arguments, said):
    with pytest.raises(ValidationError, match=said):
        model(**arguments)
