"""Workflows: their manifests, and what they are once they have loaded."""
