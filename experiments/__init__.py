"""Recipes and sweeps, one folder a paper."""
