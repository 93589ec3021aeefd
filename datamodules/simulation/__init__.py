"""Walks whose true gait is known."""
