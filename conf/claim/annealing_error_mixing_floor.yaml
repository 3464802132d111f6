label: The error has a mixing term
topic: Folklore on annealing
statement: The error of a weighted mean has a term A exp(-c L T), so with moves that hardly mix, more particles stop helping
source: Folklore
targets: [{name: gaussian, dim: 1}]
algorithms: [mala]
annealing: [linear]
start: {mean: -0.5, sd: 1.5}
grid: {levels: [2], moves: [1], h: [0.001], particles: [16, 32, 64, 128, 256, 512]}
quantity: weighted_mean_error
order: {in: particles, at_least: 0, within: 0.2}
expect: violated
