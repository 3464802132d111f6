label: Group lasso
description: Regression on simulated data whose truth is zero in whole blocks
simulate: sparse
dim: 12
params: {rows: 40, nonzero: 2, block: 3, seed: 0}
noise: 1.0
penalty: {kind: group, weight: 4.0, size: 3}
