# The system that came third in MoCha 2026. Its authors wrote captions and pseudo labels with large
# language models: see captions= and pseudo_labels=.
encoder: bigru+bigru_text
pseudo_labels: teacher
adapt:
  merge: score
