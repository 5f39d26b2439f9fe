"""Turns files into frames, and sends frames to Kafka."""
