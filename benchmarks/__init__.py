"""Timings beside the fastest peer. `make bench` runs them; docs/performance.md has results."""
