"""Measuring: mirrored matches, their statistics, and speed."""
