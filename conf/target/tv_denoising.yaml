label: TV denoising
description: A noisy step signal under a total-variation prior
simulate: steps
dim: 20
params: {pieces: 4, seed: 0}
noise: 0.5
penalty: {kind: total_variation, weight: 2.0}
