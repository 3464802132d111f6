format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  convergence:
    kind: sweep
    description: Error against the iteration, under each theorem's bound, with a fit
      of contraction plus floor
    targets:
    - gaussian
    - {name: log_cosh, dim: 10}
    algorithms: [ula]
    pairs:
    - {target: double_well_l1, algorithm: tamed_sgula}
    quantity: [w2, kl]
    start: {mean: 3, sd: 1}
    params: {time: 12, points: 24}
    grid:
      h: [0.0025]
      k: ['linspace(0, time, points + 1) / h', .inf]
    fit: {along: k, model: contraction}
    bounds: [ula_w2_dalalyan_karagulyan, ula_w2_durmus_majewski_miasojedow, ula_w2_mean_curvature,
      ula_w2_pedrotti_whalley, ula_kl_vempala_wibisono]
    plot: {x: k, col: target, row: quantity, yscale: log}
target:
  gaussian:
    label: Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 10
    params: {condition: 10}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  log_cosh(dim=10):
    label: Log-cosh, dim=10
    description: Strongly convex and smooth, but not Gaussian
    dim: 10
    smooth: sum(x**2 / 2 + logcosh(x))
    constants: {m: 1, L: 2, M: 2, tau: 2 * dim, dissipativity_a: 1, dissipativity_b: 0,
      growth_c: 2, growth_p: 1, smoothness: .inf}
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
