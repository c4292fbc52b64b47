"""What holds for every provider in this repository."""

import pytest
from pydantic import ValidationError

from wloop.api.facts import declared_facts, fact_values
from wloop.registry import discover
from wloop_plugin_github import settings as github
from wloop_plugin_slack import settings as slack

PROVIDERS = discover({}).providers
ALL = ["github", "slack", "task", "session", "workspace"]


@pytest.mark.parametrize("name", ALL)
def test_samples_are_valid_although_built_unchecked(name):
    provider = PROVIDERS[name]

    assert len(provider.samples) >= 2
    for sample in provider.samples:
        assert provider.facts.model_validate(sample.facts.model_dump(), strict=True) == sample.facts
        assert sample.ref
        assert sample.short


@pytest.mark.parametrize("name", ALL)
def test_each_fact_is_described_and_each_list_has_a_filled_sample(name):
    provider = PROVIDERS[name]
    values = [fact_values(sample.facts, name) for sample in provider.samples]

    for fact, declared in declared_facts(provider.facts, name).items():
        assert declared.fact.doc.endswith("."), fact
        assert declared.kind != "list" or any(each[fact] for each in values), fact


@pytest.mark.parametrize(
    ("model", "key"), [(github.Nudging, "repeat_after"), (slack.Settings, "look_back")]
)
def test_a_length_of_time_is_read_as_the_core_reads_it(model, key):
    right = {"90s": 90, "1h30m": 5400, " 1.5 h 2m ": 5520, "1d1h1m1s": 90_061}

    for text, seconds in right.items():
        assert getattr(model(**{key: text}), key).total_seconds() == seconds
    for wrong in ["", "2", 2, "2w", "-1h", "1s1s1s1s1s", "1234567s"]:
        with pytest.raises(ValidationError, match="must be a length of time"):
            model(**{key: wrong})
