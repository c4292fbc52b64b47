"""The file that a person edits, as editors save it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wloop.api import Part, Refused
from wloop.cli.editor import edit, from_text, to_text


def parts(*findings):
    summary = Part(name="summary", text="Summary.", field=["body"])
    return [summary] + [
        Part(
            name=str(n),
            text=text,
            field=["f", n],
            item=["f", n],
            path="a\n%% [1]",
            diff="@@ -1 +1 @@\n+[2]",
        )
        for n, text in enumerate(findings, start=1)
    ]


PARTS = parts("# One\n\n    indented", "Two.")
TEXT = to_text(PARTS)


@given(st.lists(st.text(st.sampled_from("%[]12 \t\r\n#aé\u2028")), max_size=3))
def test_an_untouched_file_changes_nothing(findings):
    assert from_text(to_text(parts(*findings)), parts(*findings)) == {}


@pytest.mark.parametrize(
    "save",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("%% [", "  %%[").encode(),
    ],
)
def test_however_it_is_saved_the_edit_is_the_same(tmp_path, monkeypatch, save):
    (tmp_path / "saved").write_bytes(save(TEXT.replace("Two.", "Três.")))
    monkeypatch.setenv("VISUAL", f"cp {tmp_path / 'saved'}")

    assert edit(PARTS, tmp_path / "edits", dict) == {"2": "Três."}
    assert list((tmp_path / "edits").iterdir()) == []


def test_deleting_a_findings_text_or_its_whole_section_drops_it():
    assert from_text(TEXT.replace("Two.", ""), PARTS) == {"2": None}
    assert from_text(TEXT.partition("%% [2]")[0], PARTS) == {"2": None}


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "no parts left"),
        (f"Stray\n{TEXT}", "line 1: this text is under no"),
        (f"{TEXT}%% [2]\n", r"\[2\] is repeated"),
        (TEXT.replace("%% [2]", "%%").replace("Two.", "Reworded."), r"heading \[2\] is gone"),
    ],
)
def test_an_ambiguous_file_is_refused(text, said):
    with pytest.raises(Refused, match=said):
        from_text(text, PARTS)
