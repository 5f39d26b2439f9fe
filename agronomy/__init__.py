"""Turns stored observations into what an agronomist reads."""
