label: ESS bound, mixing
topic: Annealing
statement: With invariant moves, log R is at most half the sum of c_t^2, where c_t = O_t + d_t c_{t+1}
source: Derived for this project; docs/annealing.md gives the argument
targets: [{name: circle_wells, params: {b: 1}}, circle_wells]
algorithms: [mala]
annealing: [linear]
grid: {levels: [2, 8], moves: [1, 16], h: [0.3]}
quantity: log_r
at_most: mixing_bound
expect: holds
