"""A simulated field with known lesions, and a camera that flies over it."""
