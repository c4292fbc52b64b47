"""Jinja, sandboxed and metered."""
