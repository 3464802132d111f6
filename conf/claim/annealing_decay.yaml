label: log R falls as 1 / T
topic: Annealing
statement: With invariant moves that mix, log R falls in inverse proportion to the levels
source: Derived for this project; docs/maths/annealing.md gives the argument
targets: [{name: gaussian, condition: 4}]
annealing: [linear, cosine]
start: {mean: -1, sd: 1}
settings: {kernel: diffusion}
grid: {levels: [128, 256, 512, 1024, 2048], moves: [2], h: [0.5]}
quantity: log_r
order: {in: levels, equals: -1, within: 0.05}
expect: holds
