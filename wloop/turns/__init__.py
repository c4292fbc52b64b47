"""Turns: one piece of agent work, from its instructions to its record."""
