"""Grids of runs: their cells, resuming, and Slurm."""
