"""Protocols, metrics and the one evaluator."""
