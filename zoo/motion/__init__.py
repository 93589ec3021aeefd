"""Walks, skeletons and bodies."""
