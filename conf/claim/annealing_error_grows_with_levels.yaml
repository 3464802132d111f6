label: The error grows with the levels
topic: Folklore on annealing
statement: The error of annealing has a term B T delta / sqrt(N), so at a fixed N it grows with the levels
source: Folklore
targets: [{name: gaussian, dim: 1}]
algorithms: [mala]
annealing: [linear]
start: {mean: -0.5, sd: 1.5}
grid: {levels: [8, 16, 32, 64, 128], h: [0.4], particles: [16]}
quantity: log_z_error
order: {in: levels, at_least: 0}
expect: violated
