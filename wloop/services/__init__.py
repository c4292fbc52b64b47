"""Builds the parts and joins them. Every surface goes through here."""
