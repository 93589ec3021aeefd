path: null # head_jm_zscore_focal.npz; null downloads it
