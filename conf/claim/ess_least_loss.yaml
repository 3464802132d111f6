label: Least log R of any schedule
topic: Annealing
statement: With perfect moves, log R is at least the squared Hellinger angle between the ends, over T
source: Derived for this project; docs/maths/annealing.md gives the argument
annealing: [linear, power]
settings: {kernel: perfect}
quantity: log_r
at_least: angle_bound
expect: holds
