"""Named players: one view at a time on NumPy, or batched in JAX."""
