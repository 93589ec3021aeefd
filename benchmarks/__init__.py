"""Measurements for the docs. Run each from the top folder, as in `python -m benchmarks.speed`."""
