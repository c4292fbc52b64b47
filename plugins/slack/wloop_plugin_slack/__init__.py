"""Slack threads for wloop."""
