format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  densities:
    kind: densities
    description: Histograms over the true density, and traces, on the two 1-D wells
    targets: [double_well, double_well_l1]
    algorithms: [ula, tamed_sgula, mala, tsula_smooth]
    step_size: 0.05
    ensemble: {chains: 1024, burn_in: 30, spacing: 2, draws: 32}
    trace_steps: 300
    trace_start: 6
target:
  double_well:
    label: Double well
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 1
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well_l1:
    label: Double well with l1
    description: A double well in each coordinate, with a kink at 0
    dim: 1
    smooth: sum((x**2 - 1)**2) / 2
    penalty: {kind: l1, weight: 0.8}
    constants: {semi_convexity_f: 2, convex_at_infinity_f: 1, dissipativity_a_f: 2,
      dissipativity_b_f: 2 * dim, growth_c_f: 2, growth_p_f: 3, smoothness_f: .inf}
algorithm:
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
  mala: {label: MALA, description: ULA with a Metropolis step, drift: subgradient,
    metropolis: true}
  tsula_smooth: {label: TSULA smooth, description: 'No h in the taming, so it samples
      the wrong law at every step size', drift: subgradient, control: true, taming: g
      / (1 + norm(g))}
