quantiles: 101
