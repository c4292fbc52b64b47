"""The daemon: its dispatch of due work, and what it answers over HTTP."""
