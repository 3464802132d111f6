format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  dimension:
    kind: sweep
    description: The stationary bias from d = 1 to 1,000, and the double-well moments
      of Brosse et al.
    targets:
    - {name: gaussian, condition: 1, label: Standard Gaussian}
    - double_well
    algorithms: [ula, tamed_sgula, tamed_coordinatewise, tsula_smooth]
    quantity: w2
    settings: {given_survival: true, work: 20000000.0}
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
        - label: Brosse et al. 2019
          requires: [d == 100]
          equals: {value: 0.104, within: 0.001}
        - label: Brosse et al. 2019
          requires: [d == 1000]
          equals: {value: 0.032, within: 0.001}
        plot: {x: h, hue: algorithm, col: params.x_0, row: dim, sharey: row}
      coupling:
        targets:
        - {name: gaussian, dim: 100, condition: 1, label: 'N(0, I) in dimension 100'}
        algorithms: [ula, tamed_sgula, tsula_smooth]
        quantity: [coupling_gap, w2]
        settings: {time: 8}
        grid:
          dim: null
          h: [0.005, 0.01, 0.02, 0.04, 0.08]
        fit: h
        plot: {x: h, hue: algorithm, row: quantity}
target:
  gaussian(condition=1, dim=1):
    label: Standard Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 1
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  gaussian(condition=1, dim=3):
    label: Standard Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 3
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  gaussian(condition=1):
    label: Standard Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 10
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  gaussian(condition=1, dim=30):
    label: Standard Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 30
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  gaussian(condition=1, dim=100):
    label: Standard Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 100
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  gaussian(condition=1, dim=300):
    label: Standard Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 300
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  gaussian(condition=1, dim=1000):
    label: Standard Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 1000
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  double_well:
    label: Double well
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 1
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well(dim=3):
    label: Double well, dim=3
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 3
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well(dim=10):
    label: Double well, dim=10
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 10
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well(dim=30):
    label: Double well, dim=30
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 30
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well(dim=100):
    label: Double well, dim=100
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 100
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well(dim=300):
    label: Double well, dim=300
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 300
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well(dim=1000):
    label: Double well, dim=1000
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 1000
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  gaussian(dim=100, condition=1):
    label: N(0, I) in dimension 100
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 100
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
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
  tamed_coordinatewise:
    label: Tamed per coordinate
    description: Each coordinate tamed on its own (TULAc, Brosse et al. 2019)
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * abs(g))
    tune:
      c: [0.1, 1]
  tsula_smooth: {label: TSULA smooth, description: 'No h in the taming, so it samples
      the wrong law at every step size', drift: subgradient, control: true, taming: g
      / (1 + norm(g))}
