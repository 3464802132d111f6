label: The error has a term in sqrt(h)
topic: Folklore on annealing
statement: The error of a weighted mean has a term C sqrt(h), so with long unadjusted moves, more particles stop helping
source: Folklore
targets: [{name: gaussian, dim: 1}]
algorithms: [ula]
annealing: [linear]
start: {mean: -0.5, sd: 1.5}
grid: {levels: [4], h: [0.4], particles: [16, 32, 64, 128, 256, 512]}
quantity: weighted_mean_error
order: {in: particles, at_least: 0, within: 0.2}
expect: violated
