label: ESS bound, smoothing
topic: Annealing
statement: With invariant moves, R is at most pi_0(r_1^2) times the product of sup K_{t-1} r_t^2
source: Derived for this project; docs/maths/annealing.md gives the argument
algorithms: [mala]
annealing: [linear]
search: {families: [circle], effort: 5}  # On a line the bound is infinite.
quantity: log_r
at_most: smoothing_bound
expect: holds
