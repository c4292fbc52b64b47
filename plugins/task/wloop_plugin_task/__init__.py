"""Tasks for wloop."""
