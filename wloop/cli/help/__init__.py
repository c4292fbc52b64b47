"""The main help and shell completion, which answer from a cache."""
