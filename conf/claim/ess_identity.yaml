label: log R, perfect moves
topic: Annealing
statement: With perfect moves, R is the product over levels of Z(2 b_t - b_{t-1}) Z(b_{t-1}) / Z(b_t)^2
source: Derived for this project; docs/maths/annealing.md gives the argument
annealing: [linear, power]
settings: {kernel: perfect}
quantity: log_r
equals: {value: product_of_levels, within: 1e-6}
expect: holds
