kind: sweep
description: The stationary bias from d = 1 to 1,000, and the double-well moments of Brosse et al.
targets: [{name: gaussian, condition: 1, label: Standard Gaussian}, double_well]
algorithms: [ula, tamed_sgula, tamed_coordinatewise, tsula_smooth]
quantity: w2
settings: {given_survival: true, work: 2e7}
grid:
  dim: [1, 3, 10, 30, 100, 300, 1000]
  h: [0.01]
fit: dim
plot: {x: dim, hue: algorithm, col: target}
parts:
  moments:
    targets: [double_well]
    algorithms: [ula, tamed_sgula, tamed_coordinatewise]
    quantity: average_square
    settings: {chains: 4, burn_in: 0.5}
    start: x_0 * (arange(d) == 0)
    grid:
      dim: [100, 1000]
      params.x_0: [0, 10, 100, 1000]
      h: [0.001, 0.01, 0.1]
      k: [6000]
    bounds:
      - {label: Brosse et al. 2019, requires: [d == 100], equals: {value: 0.104, within: 0.001}}
      - {label: Brosse et al. 2019, requires: [d == 1000], equals: {value: 0.032, within: 0.001}}
    plot: {x: h, hue: algorithm, col: params.x_0, row: dim, sharey: row}
  coupling:
    targets: [{name: gaussian, dim: 100, condition: 1, label: "N(0, I) in dimension 100"}]
    algorithms: [ula, tamed_sgula, tsula_smooth]
    quantity: [coupling_gap, w2]
    settings: {time: 8}
    grid: {dim: null, h: [0.005, 0.01, 0.02, 0.04, 0.08]}
    fit: h
    plot: {x: h, hue: algorithm, row: quantity}
