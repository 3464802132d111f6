label: Unbiased, invariant moves
topic: Annealing
statement: With moves that preserve each level, the mean weight is the ratio of normalising constants
source: Neal 2001, arXiv physics/9803008, as recalled
targets: [circle_wells, double_well_l1]
algorithms: [mala, random_walk]
annealing: [linear]
grid: {levels: [2, 8], h: [0.3]}
quantity: mean_weight
equals: {value: 1, within: 1e-4}
expect: holds
