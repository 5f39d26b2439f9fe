"""Turns frames into observations, in process or behind Ray Serve."""
