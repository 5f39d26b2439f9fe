"""Trains, exports and scores the networks."""
