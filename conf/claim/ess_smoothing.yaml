label: ESS bound, smoothing
topic: Annealing
statement: With invariant moves, R is at most pi_0(r_1^2) times the product of sup K_{t-1} r_t^2
source: Derived for this project; docs/annealing.md gives the argument
targets: [{name: circle_wells, params: {b: 1}}, circle_wells]
algorithms: [mala]
annealing: [linear]
grid: {levels: [2, 8], moves: [1, 16], h: [0.3]}
quantity: log_r
at_most: smoothing_bound
expect: holds
