"""What holds for every provider in this repository."""

import pytest

from wloop.api.facts import declared_facts, fact_values
from wloop.registry import discover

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
