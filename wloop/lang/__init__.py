"""The languages that users write: located TOML, predicates and templates."""
