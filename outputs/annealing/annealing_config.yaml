format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  annealing:
    kind: annealing
    description: Schedules and moves at a fixed cost, the bias and error of log Z,
      and mode weights beside a chain's
    targets:
    - neal_unimodal
    - {name: many_well, dim: 8}
    algorithms: [mala]
    annealing: all
    gradient_calls: 1024
    moves: 4
    splits: [1, 2, 4, 8, 16, 32, 64, 128]
    particles: 1024
    errors:
      target: {name: gaussian, dim: 1}
      start: {mean: -2, sd: 2}
      algorithms: [mala, ula]
      around: {particles: 256, levels: 16, step_size: 0.4}
      moves: 2
      particles: [16, 64, 256, 1024, 4096]
      levels: [4, 16, 64, 256]
      step_sizes: [0.025, 0.05, 0.1, 0.2, 0.4, 0.8]
      runs: 256
    modes:
      targets:
      - {name: many_well, dim: 8}
      - {name: neal_bimodal, dim: 2}
      gradient_calls: [64, 256, 1024, 4096]
      particles: 1024
target:
  neal_unimodal:
    label: Neal's unimodal
    description: A narrow Gaussian away from the origin, a test of annealing
    dim: 6
    smooth: sum((x - 1)**2) / (2 * 0.1**2)
    constants: {m: 100, L: 100, M: 100, tau: 100 * dim, dissipativity_a: 50, dissipativity_b: 50
        * dim, growth_c: 100 * sqrt(dim), growth_p: 1, smoothness: .inf, log_z: dim
        * log(2 * pi * 0.1**2) / 2}
  many_well(dim=8):
    label: Many wells, dim=8
    description: Pairs of a tilted double well and a Gaussian, with 2^(dim / 2) modes
    dim: 8
    requires: [dim % 2 == 0]
    smooth: sum(x[::2]**4 - 6 * x[::2]**2 - x[::2] / 2 + x[1::2]**2 / 2)
    constants: {semi_convexity: 12, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 11.25
        * dim / 2, growth_c: 16 + sqrt(dim), growth_p: 3, smoothness: .inf}
  gaussian(dim=1):
    label: Gaussian, dim=1
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 1
    params: {condition: 10}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  neal_bimodal(dim=2):
    label: Neal's bimodal, dim=2
    description: Two narrow modes, of which the harder to find holds two thirds of
      the mass
    dim: 2
    smooth: -logaddexp(-sum((x - 1)**2) / (2 * 0.1**2), log(128) - sum((x + 1)**2)
      / (2 * 0.05**2))
    constants: {smoothness: .inf, log_z: dim * log(2 * pi * 0.1**2) / 2 + log(1 +
        128 * 0.5**dim)}
algorithm:
  mala: {label: MALA, description: ULA with a Metropolis step, drift: subgradient,
    metropolis: true}
  ula: {label: ULA, description: Unadjusted Langevin; at a kink it takes a subgradient,
    drift: subgradient}
annealing:
  adaptive: {label: Adaptive, description: 'Equal steps in the length of the path,
      which pilot runs measure', pilot: length}
  bisection: {label: Bisection, description: A pilot run halves each step until its
      increments keep `share` of the ESS, pilot: bisection, share: 0.5}
  cosine: {label: Cosine, description: Short steps at both ends, b: (1 - cos(pi *
      u)) / 2}
  exponential:
    label: Exponential
    description: Steps that grow by a constant factor
    params: {c: 5.0}
    b: expm1(c * u) / expm1(c)
  linear: {label: Linear, description: Equal steps in b, b: u}
  power:
    label: Power
    description: Short steps near the start, for a target much narrower than it
    params: {a: 4.0}
    b: u**a
