label: ESS bound, perfect moves
topic: Annealing
statement: With perfect moves, log R is at most the sum of B_t^2
source: Derived for this project; docs/maths/annealing.md gives the argument
annealing: [linear, power]
settings: {kernel: perfect}
search: {families: [circle], effort: 5}  # On a line the bound is infinite.
quantity: log_r
at_most: sum_b_squared
expect: holds
