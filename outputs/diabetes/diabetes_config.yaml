format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  diabetes:
    kind: diabetes
    description: Posterior intervals of the Bayesian lasso beside the Gibbs reference
    targets: [diabetes_lasso]
    algorithms: [mala, ula, tamed_sgula, myula]
    step_size: 0.0003
    ensemble: {chains: 64, burn_in: 0.6, spacing: 0.04, draws: 256}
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
algorithm:
  mala: {label: MALA, description: ULA with a Metropolis step, drift: subgradient,
    metropolis: true}
  ula: {label: ULA, description: Unadjusted Langevin; at a kink it takes a subgradient,
    drift: subgradient}
  tamed_sgula:
    label: Tamed SGULA
    description: Taming by the norm (TULA, Brosse et al. 2019), fed with a subgradient
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * norm(g))
    tune:
      c: [0.1, 1]
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
