"""Starts and stops the services of a one-machine system."""
