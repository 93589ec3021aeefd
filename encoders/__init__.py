"""Motion encoders: one file per architecture."""
