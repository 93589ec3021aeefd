"""Methods: ways to fit a model on walks."""
