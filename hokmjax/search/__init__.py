"""Greedy, rollouts, and the searches built on sampled worlds."""
