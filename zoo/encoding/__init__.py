"""Weights, precision, the cache, and the one way from walks to features."""
