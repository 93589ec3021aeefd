"""Weights & Biases. A run is logged from its finished folder, so W&B can never cost a result."""
