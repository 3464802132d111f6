label: W2, PSGLA
topic: Proximal
statement: PSGLA's squared W2 error contracts down to a floor of order h
source: Salim, Kovalev and Richtarik 2019, Corollary 3
algorithms: [psgla]
targets:
  - gaussian_l1
  - {name: gaussian_l1, penalty: {weight: 0.1}}
  - {name: gaussian_l1, dim: 4, params: {condition: 4}, penalty: {weight: 3}}
  - {name: gaussian_l1, penalty: {kind: piecewise_linear, kinks: [0, 1], slopes: [-0.5, 0.25, 1]}}
requires: ["m > 0", "h <= 1 / L_f"]
quantity: w2_squared
at_most: (1 - m * h)**k * w2_squared_start + h * (2 * L_f * d + G**2) / m
expect: holds
