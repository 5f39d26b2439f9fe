"""Finds maize leaf disease in drone and phone photos, and maps it."""

from maizewatch.core import telemetry

telemetry.opt_out()
