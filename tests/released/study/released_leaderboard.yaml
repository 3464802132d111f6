kind: leaderboard
description: Every algorithm on one budget of oracle calls, tuning included, ranked beside NUTS and annealing
targets:
  - {name: gaussian, params: {condition: 100}, label: Stiff Gaussian}
  - {name: double_well, dim: 10, label: Super-linear ring}
  - {name: gaussian_l1, dim: 10, penalty: {weight: 5}, label: Kinked Gaussian}
  - {name: mixture_l1, label: Two modes}
  - diabetes_lasso
algorithms: all
yardsticks: [nuts, annealing]
# One repeat may spend length * (chains + pilots * pilot_chains) = 112,000 oracle calls.
length: 2000  # oracle calls of each chain
chains: 16
draws: 384  # scored from each chain
pilots: 10
pilot_chains: 4
