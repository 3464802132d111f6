label: ESS bound, mixing
topic: Annealing
statement: With invariant moves, log R is at most half the sum of c_t^2, where c_t = O_t + d_t c_{t+1}
source: Derived for this project; docs/maths/annealing.md gives the argument
algorithms: [mala]
annealing: [linear]
search: {families: [circle], effort: 5}  # On a line the bound is infinite.
quantity: log_r
at_most: mixing_bound
expect: holds
