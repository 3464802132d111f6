label: Unbiased, backward weights
topic: Annealing
statement: With unadjusted moves and backward weights, the mean weight is the ratio of normalising constants at every step size
source: Derived for this project; docs/annealing.md gives the argument
targets: [{name: gaussian, condition: 4}, circle_wells]
algorithms: [ula]
annealing: [linear]
grid: {levels: [2, 8], h: [0.02, 0.1]}
quantity: mean_weight
equals: {value: 1, within: 1e-6}
expect: holds
