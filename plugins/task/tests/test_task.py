from datetime import datetime

import pytest

from wloop.api import EffectContext, Unit
from wloop_plugin_task.plugin import parse_key
from wloop_plugin_task.samples import SAMPLES


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("t-3FA85F6457174562", "t-3fa85f6457174562"),
        ("3fa85f", None),
        ("write the doc", None),
        ("", None),
    ],
)
def test_keys(text, key):
    assert parse_key(text) == key


def test_a_sample_is_referred_to_by_its_key():
    for sample in SAMPLES:
        assert sample.ref == f"task:{parse_key(sample.facts.id)}"
        assert sample.short == sample.facts.id[2:8]


@pytest.mark.parametrize(("name", "folder"), [("task.nudged", "nudged"), ("unit.closed", "closed")])
def test_an_effect_notes_the_time_on_any_providers_unit(wloop, name, folder):
    with wloop.engine() as engine:
        host = engine.providers.host("effect", name)
        before = host.now()
        context = EffectContext(host=host, unit=Unit("github", "acme/api#7"), basis="")

        engine.providers.registry.effects[name].apply(context)

        noted = datetime.fromisoformat(host.document(f"{folder}/github:acme/api#7"))
        assert before <= noted <= host.now()
