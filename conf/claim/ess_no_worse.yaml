label: ESS bound, no worse than one level
topic: Annealing
statement: With invariant moves, R is at most that of plain importance sampling
source: Derived for this project; docs/annealing.md gives the argument
targets: [{name: circle_wells, params: {b: 1}}, circle_wells]
algorithms: [mala]
annealing: [linear]
grid: {levels: [2, 8], moves: [1, 16], h: [0.3]}
quantity: log_r
at_most: one_level_bound
expect: holds
