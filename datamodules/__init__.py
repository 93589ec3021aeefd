"""Readers, the simulator, representations, augmentations and the DataModule."""
