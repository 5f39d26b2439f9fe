"""The networks, in PyTorch. Each takes RGB in 0..1, shaped (batch, 3, height, width)."""
