"""The ground: errors, settings, assets, state spaces and obstacles."""
