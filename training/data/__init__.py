"""Reads the image collection and draws augmented samples from it."""
