format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  sparse:
    kind: sparse
    description: Support recovery, the support size along a chain, and error against
      gradient calls on real data
    targets: [diabetes_lasso, breast_cancer, stack_loss]
    algorithms: [sgula, prox_gradient, myula, skrock]
    relative_steps: [0.05, 0.1, 0.2, 0.4, 0.8, 1.6]
    chains: 16
    gradient_calls: 4096
    recovery:
      target: sparse_regression
      weights: [1.2, 10, 50, 200, 1000]
      algorithms: [prox_gradient, psgla]
      chains: 4
      steps: 20000
target:
  diabetes_lasso:
    label: Diabetes lasso
    description: The Bayesian lasso on the diabetes data, with the noise held fixed
    data: diabetes
    response: progression
    ignore: []
    likelihood: gaussian
    noise: 0.7
    quantile: null
    penalty: {kind: l1, weight: 7.0}
  breast_cancer:
    label: Breast cancer
    description: Logistic regression with an l1 prior on the Wisconsin breast-cancer
      data
    data: breast_cancer
    response: diagnosis
    ignore: []
    likelihood: logistic
    noise: null
    quantile: null
    penalty: {kind: l1, weight: 2.0}
    reference: {stored: breast_cancer}
  stack_loss:
    label: Stack loss
    description: Median regression with an l1 prior on the stack-loss data; the likelihood
      has kinks too
    data: stack_loss
    response: stack_loss
    ignore: []
    likelihood: quantile
    noise: null
    quantile: 0.5
    penalty: {kind: l1, weight: 1.0}
  sparse_regression(weight=1.2):
    label: Sparse regression, weight=1.2
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 1.2}
  sparse_regression(weight=10.0):
    label: Sparse regression, weight=10.0
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 10.0}
  sparse_regression(weight=50.0):
    label: Sparse regression, weight=50.0
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 50.0}
  sparse_regression(weight=200.0):
    label: Sparse regression, weight=200.0
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 200.0}
  sparse_regression(weight=1000.0):
    label: Sparse regression, weight=1000.0
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 1000.0}
algorithm:
  sgula: {label: SGULA, description: Another name for ula, drift: subgradient, alias: true}
  prox_gradient: {label: Proximal gradient, description: 'A proximal gradient step,
      then the noise', drift: smooth, integrator: prox_before_noise}
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
  skrock: {label: SK-ROCK, description: 'Chebyshev stages on the Moreau envelope,
      for stiff targets (Pereyra et al. 2020)', drift: moreau, smoothing: 2 * h /
      stages**2, integrator: skrock, stages: 5}
  psgla: {label: PSGLA, description: 'A Langevin step on the smooth part, then the
      prox (Salim and Richtarik 2020)', drift: smooth, integrator: prox_after_noise}
