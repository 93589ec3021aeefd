"""Hydra groups and presets."""
