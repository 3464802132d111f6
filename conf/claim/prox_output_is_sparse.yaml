label: The prox's output is sparse
topic: Folklore on proximal samplers
statement: Summed along a proximal gradient chain, the non-zero coordinates of the prox's output are at most a tenth of d times the steps, so tracking them saves nine tenths of the work
source: Folklore
algorithms: [prox_gradient]
targets:
  - sparse_regression
  - {name: sparse_regression, penalty: {weight: 10}}
  - {name: sparse_regression, penalty: {weight: 50}}
  - {name: sparse_regression, penalty: {weight: 200}}
  - {name: sparse_regression, penalty: {weight: 1000}}
start: 0
grid: {h: [1 / L_f], k: [1000]}
quantity: support_share
at_most: 0.1
expect: violated
