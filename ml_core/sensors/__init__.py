"""Sensor readings: the grid, the methods for healthy data alone, and their explanations."""
