"""Handing a run's model on: as a folder, as ONNX, or as a challenge entry."""
