"""Scores each network through the code that serves it, and picks its thresholds on `val`."""
