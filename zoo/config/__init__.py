"""Typed settings: parsed, composed, and validated once."""
