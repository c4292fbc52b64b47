"""What a person configures: the home, config.toml, and the layers of intents."""
