"""The pull request and the review that most tests use."""


def numbered(count, **changed):
    """`line 1` to `line COUNT`, except those given as `at_50="text"`."""
    return "".join(changed.get(f"at_{n}", f"line {n}") + "\n" for n in range(1, count + 1))


BASE = {"app.py": numbered(100), "other.py": numbered(10)}
CHANGE = {"app.py": numbered(100, at_50="changed 50")}
REVIEW = {
    "verdict": "COMMENT",
    "body": "Two things.",
    "findings": [
        {"path": "app.py", "line": 50, "body": "First finding."},
        {"path": "app.py", "line": 52, "body": "Second finding."},
    ],
}
