label: ESS bound, no worse than one level
topic: Annealing
statement: With invariant moves, R is at most that of plain importance sampling
source: Derived for this project; docs/maths/annealing.md gives the argument
algorithms: [mala]
annealing: [linear]
quantity: log_r
at_most: one_level_bound
expect: holds
