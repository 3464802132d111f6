kind: sparse
description: Support recovery, the support size along a chain, and error against gradient calls on real data
targets: [diabetes_lasso, breast_cancer, stack_loss]
algorithms: [sgula, prox_gradient, myula, skrock]
relative_steps: [0.05, 0.1, 0.2, 0.4, 0.8, 1.6]  # times the posterior's least variance, and the stages squared
chains: 16
gradient_calls: 4096
recovery:
  target: sparse_regression
  weights: [1.2, 10, 50, 200, 1000]
  algorithms: [prox_gradient, psgla]
  chains: 4
  steps: 20000
