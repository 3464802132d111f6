label: The error falls as 1 / sqrt(N)
topic: Folklore on annealing
statement: The error of a weighted mean falls as the inverse square root of the particles
source: Folklore
targets: [{name: gaussian, dim: 1}]
algorithms: [mala]
annealing: [linear]
start: {mean: -0.5, sd: 1.5}
grid: {levels: [4], h: [0.4], particles: [16, 64, 256, 1024]}
settings: {runs: 4096}
quantity: weighted_mean_error
order: {in: particles, equals: -0.5, within: 0.15}
expect: holds
