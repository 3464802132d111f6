label: The chain's state is sparse
topic: Folklore on proximal samplers
statement: Summed along a proximal gradient chain, the non-zero coordinates of its state are at most a tenth of d times the steps
source: Folklore
algorithms: [prox_gradient]
targets:
  - sparse_regression
  - {name: sparse_regression, penalty: {weight: 1000}}
start: 0
grid: {h: [1 / L_f], k: [1000]}
quantity: nonzero_share
at_most: 0.1
expect: violated
