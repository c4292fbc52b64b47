"""What gates.toml says of a gate, above the decision."""

from typing import TYPE_CHECKING

from wloop.cli.output import say, say_block

if TYPE_CHECKING:
    from wloop.board.gate_words import GateWords


def show_gate(words: "GateWords", *, err: bool = False) -> None:
    if words.label:
        say((words.label, "bold"), err=err)
    for line in words.lines:
        say_block(line, "", err=err)
