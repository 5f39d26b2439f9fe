"""Records, settings, camera geometry and storage: what every other package shares."""
