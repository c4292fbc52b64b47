"""wloop."""
