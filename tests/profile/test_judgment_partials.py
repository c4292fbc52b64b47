from pathlib import Path

import pytest

import wloop.profile
from wloop.lang.templates import Source, Templates

PARTIALS = Path(wloop.profile.__file__).parent / "bundled" / "partials"
EMPTY = {"Parts": [], "Delegates": {}, "Sources": [], "Skipped": [], "Dropped": []}
each_partial = pytest.mark.parametrize("name", ["judgment", "review-judgment"])


def render(name, guide):
    source = Source(f"{name}.md.j2", (PARTIALS / f"{name}.md.j2").read_text(), "jinja")
    data = {"Guide": EMPTY, "Guides": {}, "Agent": "claude"}
    if guide is not None:
        guide = EMPTY | guide
        data |= {"Guide": guide} if name == "judgment" else {"Guides": {"review": guide}}
    return Templates().render(source, data)


@each_partial
@pytest.mark.parametrize("guide", [None, {}, {"Delegates": {"codex": ["lint"]}}])
def test_nothing_is_printed_when_there_is_nothing_for_this_agent(name, guide):
    assert render(name, guide) == ""


@each_partial
def test_parts_delegates_and_dropped_blocks_are_printed(name):
    guide = {
        "Parts": [{"Label": "API", "Level": 4, "Text": "Keep {{ it }} small."}],
        "Delegates": {"claude": ["lint", "audit"], "codex": ["other"]},
        "Dropped": ["label=a/intent=review.md"],
    }
    text = render(name, guide)
    assert "\n\n#### API\n\nKeep {{ it }} small.\n\n" in text
    assert ": lint, audit.\n" in text
    assert "label=a/intent=review.md" in text
    assert "other" not in text
