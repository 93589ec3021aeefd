"""Label-free steps between features and a grade."""
