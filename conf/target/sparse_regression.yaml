label: Sparse regression
description: The lasso with more coefficients than rows, on simulated data with a sparse truth
simulate: sparse
dim: 300
params: {rows: 120, nonzero: 10, seed: 0}
noise: 0.1
penalty: {kind: l1, weight: 1.2}
