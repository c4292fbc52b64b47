"""Rows, and the actions that each offers."""
