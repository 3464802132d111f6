label: Unbiased, backward weights
topic: Annealing
statement: With unadjusted moves and backward weights, the mean weight is the ratio of normalising constants at every step size
source: Derived for this project; docs/maths/annealing.md gives the argument
algorithms: [ula]
annealing: [linear]
quantity: mean_weight
equals: {value: 1, within: 1e-6}
expect: holds
