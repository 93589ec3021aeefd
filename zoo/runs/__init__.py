"""One run: its folder, its result and its saved model."""
