label: Active trace stays bounded
topic: Proximal
statement: B_ref does not grow as the smoothing falls, where d / lam has order -1
source: Xin and Zhang, arXiv 2608.13467
targets:
  - gaussian_l1
  - {name: gaussian_l1, dim: 4, params: {condition: 4}, penalty: {weight: 3}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
grid: {smoothing: [0.01, 0.001, 0.0001, 0.00001, 0.000001], h: [0.5 / (L_f + 1 / smoothing)]}
quantity: b_ref
order: {in: smoothing, at_least: 0, within: 0.01}
expect: holds
