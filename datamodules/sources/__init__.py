"""Collections of walks: a manifest, CARE-PD and the demo."""
