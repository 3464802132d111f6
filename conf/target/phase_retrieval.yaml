label: Phase retrieval
description: A unit vector seen through noisy squares of its projections; a quartic loss with modes at x and -x
simulate: intensities
dim: 10
params: {rows: 60, seed: 0}
noise: 2.5
start: {mean: 0, sd: 1}
reference: {stored: phase_retrieval}
