"""The `gh` of a turn: it reads the unit's repository through wloop, and writes nothing."""
