"""The run folder, the feature cache and the saved model."""
