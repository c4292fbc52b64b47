"""Judgment blocks: Markdown that a turn reads when the conditions in its path hold."""

from wloop.profile.judgment.loading import Judgment, load_judgment

__all__ = ["Judgment", "load_judgment"]
