label: ESS bound, perfect moves
topic: Annealing
statement: With perfect moves, log R is at most the sum of B_t^2
source: Derived for this project; docs/annealing.md gives the argument
targets: [{name: circle_wells, params: {b: 1}}, circle_wells]
annealing: [linear, power]
settings: {kernel: perfect}
grid: {levels: [1, 4, 32]}
quantity: log_r
at_most: sum_b_squared
expect: holds
