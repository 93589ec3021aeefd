"""Captions and pseudo labels, from gait parameters and language models."""
