encoder: {representation: measures}
