format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  convergence:
    kind: convergence
    description: Error against the iteration, under each theorem's bound, with a fit
      of contraction plus floor
    targets:
    - gaussian
    - {name: log_cosh, dim: 10}
    algorithms: [ula]
    pairs:
    - {target: double_well_l1, algorithm: tamed_sgula}
    claims: [ula_w2_dalalyan_karagulyan, ula_w2_durmus_majewski_miasojedow, ula_w2_mean_curvature,
      ula_w2_pedrotti_whalley, ula_kl_vempala_wibisono]
    step_size: 0.0025
    time: 12
    points: 24
    start: {mean: 3, sd: 1}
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
claim:
  ula_w2_dalalyan_karagulyan:
    label: W2, Dalalyan and Karagulyan 2019
    topic: ULA
    statement: ULA's W2 error contracts down to a floor of order sqrt(h d)
    source: Dalalyan and Karagulyan, arXiv 1710.00095, Theorem 1, as restated
    algorithms: [ula]
    targets:
    - gaussian
    - &id001 {name: log_cosh, dim: 10}
    grid:
      h: [0.0025]
      k: &id002 [0.0, 200.0, 400.0, 600.0, 800.0, 1000.0, 1200.0, 1400.0, 1600.0,
        1800.0, 2000.0, 2200.0, 2400.0, 2600.0, 2800.0, 3000.0, 3200.0, 3400.0, 3600.0,
        3800.0, 4000.0, 4200.0, 4400.0, 4600.0, 4800.0, .inf]
    requires: [m > 0, h <= 2 / (m + L)]
    quantity: w2
    at_most: (1 - m * h)**k * w2_start + 1.65 * (L / m) * sqrt(h * d)
    expect: holds
    start: &id003 {mean: 3, sd: 1}
  ula_w2_durmus_majewski_miasojedow:
    label: W2², Durmus et al. 2019
    topic: ULA
    statement: ULA's squared W2 error contracts down to a floor of 2 L h d / m
    source: Durmus, Majewski and Miasojedow, JMLR 20(73), Theorem 9, as restated
    algorithms: [ula]
    targets:
    - gaussian
    - *id001
    grid:
      h: [0.0025]
      k: *id002
    requires: [m > 0, h <= 1 / L]
    quantity: w2_squared
    at_most: exp(-m * h * k) * w2_squared_start + 2 * L * h * d / m
    expect: holds
    start: *id003
  ula_w2_mean_curvature:
    label: W2², Dalalyan and Karagulyan 2026
    topic: ULA
    statement: ULA's squared W2 floor depends on the mean curvature M, and not on
      the largest
    source: Dalalyan and Karagulyan, arXiv 2605.31413, Theorem 1
    algorithms: [ula]
    targets:
    - gaussian
    - *id001
    grid:
      h: [0.0025]
      k: *id002
    requires: [m > 0, h <= 1 / L]
    quantity: w2_squared
    at_most: exp(-2 * m * h * k) * w2_squared_start + (M + m) * h * d / (2 * m)
    expect: holds
    start: *id003
  ula_w2_pedrotti_whalley:
    label: W2 bias, Pedrotti and Whalley 2026
    topic: ULA
    statement: ULA's stationary W2 bias is of order h sqrt(d)
    source: Pedrotti and Whalley, arXiv 2608.02430, Theorem 1
    algorithms: [ula]
    targets:
    - gaussian
    - *id001
    grid:
      h: [0.0025]
      k: *id002
    requires: [m > 0, h <= 1 / L, smoothness >= 2, k == inf]
    quantity: w2
    at_most: 6 * h * L * sqrt(d / m)
    expect: holds
    start: *id003
  ula_kl_vempala_wibisono:
    label: KL, Vempala and Wibisono 2019
    topic: ULA
    statement: Under a log-Sobolev inequality, ULA's KL divergence contracts down
      to a floor of order h d
    source: Vempala and Wibisono, NeurIPS 2019, as restated
    algorithms: [ula]
    targets:
    - gaussian
    - *id001
    grid:
      h: [0.0025]
      k: *id002
    params: {a: log_sobolev}
    requires: [a > 0, h <= a / (4 * L**2)]
    quantity: kl
    at_most: exp(-a * h * k) * kl_start + 8 * h * d * L**2 / a
    expect: holds
    start: *id003
