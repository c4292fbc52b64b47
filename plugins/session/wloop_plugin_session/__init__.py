"""Agent sessions and workspaces for wloop."""
