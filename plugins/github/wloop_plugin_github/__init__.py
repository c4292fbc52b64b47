"""GitHub pull requests for wloop. Only `wloop_plugin_github.standin` is meant for import."""
