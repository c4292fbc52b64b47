"""Lines and columns of a TOML text's values. Only a file with a problem pays for this."""

from collections import Counter

import tree_sitter_toml
from tree_sitter import Language, Node, Parser

Keys = tuple[str | int, ...]


def places(text: str) -> dict[Keys, tuple[int, int]]:
    source = text.encode()
    root = Parser(Language(tree_sitter_toml.language())).parse(source).root_node
    found: dict[Keys, Node] = {}
    lengths: Counter[Keys] = Counter()
    pending: list[tuple[Keys, Node]] = []
    for node in _children(root):
        keys: Keys = ()
        if node.type in ("table", "table_array_element"):
            keys = _header(node, lengths, found)
        pending.append((keys, node))
    while pending:
        keys, node = pending.pop()
        children = _children(node)
        if node.type == "pair" and len(children) == 2:
            for name in _names(children[0]):
                keys = (*keys, name)
                found.setdefault(keys, children[1])
            pending.append((keys, children[1]))
        elif node.type == "array":
            items = [((*keys, index), item) for index, item in enumerate(children)]
            found.update(items)
            pending += items
        else:
            pending += [(keys, child) for child in reversed(children) if child.type == "pair"]
    lines = source.split(b"\n")
    return {keys: _position(node, lines) for keys, node in found.items()}


def _header(table: Node, lengths: Counter[Keys], found: dict[Keys, Node]) -> Keys:
    key = _children(table)[0]
    names = _names(key)
    keys: Keys = ()
    for depth, name in enumerate(names, start=1):
        keys = (*keys, name)
        found.setdefault(keys, key)
        if depth == len(names) and table.type == "table_array_element":
            lengths[keys] += 1
        if lengths[keys]:
            keys = (*keys, lengths[keys] - 1)
            found.setdefault(keys, key)
    return keys


def _children(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]


def _names(key: Node) -> list[str]:
    names: list[str] = []
    while key.type == "dotted_key":
        key, last = _children(key)
        names[:0] = _names(last)
    text = (key.text or b"").decode()
    return [text[1:-1] if key.type == "quoted_key" else text, *names]


def _position(node: Node, lines: list[bytes]) -> tuple[int, int]:
    row, offset = node.start_point
    return row + 1, len(lines[row][:offset].decode(errors="replace")) + 1
