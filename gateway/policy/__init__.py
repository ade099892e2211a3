"""Settings and tenant policy: models, YAML loading and presets."""
