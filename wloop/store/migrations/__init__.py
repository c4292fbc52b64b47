"""Alembic revisions, numbered so that a newer one sorts later. They only go up."""
