"""Sweeps: expand a spec, run its trials, collect their results and report them."""
