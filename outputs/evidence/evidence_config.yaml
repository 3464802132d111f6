format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  evidence:
    kind: evidence
    description: log Z by annealing with its default settings, against the truth
    targets: [double_well_l1, many_well, funnel, neal_unimodal, neal_bimodal, circle_wells,
      slow_circle, diabetes_lasso]
    algorithms: [mala]
target:
  double_well_l1:
    label: Double well with l1
    description: A double well in each coordinate, with a kink at 0
    dim: 1
    smooth: sum((x**2 - 1)**2) / 2
    penalty: {kind: l1, weight: 0.8}
    constants: {semi_convexity_f: 2, convex_at_infinity_f: 1, dissipativity_a_f: 2,
      dissipativity_b_f: 2 * dim, growth_c_f: 2, growth_p_f: 3, smoothness_f: .inf}
  many_well:
    label: Many wells
    description: Pairs of a tilted double well and a Gaussian, with 2^(dim / 2) modes
    dim: 32
    requires: [dim % 2 == 0]
    smooth: sum(x[::2]**4 - 6 * x[::2]**2 - x[::2] / 2 + x[1::2]**2 / 2)
    constants: {semi_convexity: 12, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 11.25
        * dim / 2, growth_c: 16 + sqrt(dim), growth_p: 3, smoothness: .inf}
  funnel:
    label: Funnel
    description: Neal's funnel, where the first coordinate is the log variance of
      the others
    dim: 10
    smooth: x[0]**2 / 18 + log(3) + (dim - 1) * x[0] / 2 + exp(-x[0]) * sum(x[1:]**2)
      / 2 + dim * log(2 * pi) / 2
    constants: {smoothness: .inf, log_z: 0 * dim}
  neal_unimodal:
    label: Neal's unimodal
    description: A narrow Gaussian away from the origin, a test of annealing
    dim: 6
    smooth: sum((x - 1)**2) / (2 * 0.1**2)
    constants: {m: 100, L: 100, M: 100, tau: 100 * dim, dissipativity_a: 50, dissipativity_b: 50
        * dim, growth_c: 100 * sqrt(dim), growth_p: 1, smoothness: .inf, log_z: dim
        * log(2 * pi * 0.1**2) / 2}
  neal_bimodal:
    label: Neal's bimodal
    description: Two narrow modes, of which the harder to find holds two thirds of
      the mass
    dim: 6
    smooth: -logaddexp(-sum((x - 1)**2) / (2 * 0.1**2), log(128) - sum((x + 1)**2)
      / (2 * 0.05**2))
    constants: {smoothness: .inf, log_z: dim * log(2 * pi * 0.1**2) / 2 + log(1 +
        128 * 0.5**dim)}
  circle_wells:
    label: Wells on a circle
    description: Two wells of unequal width on a circle, at inverse temperature `b`
    dim: 1
    params: {b: 4.0}
    period: 2 * pi
    smooth: b * sum(sin(x)**2 * (1 + cos(x) / 2))
    constants: {L: 3 * abs(b), smoothness: .inf}
  slow_circle:
    label: Slow circle
    description: Two equal wells on a circle, between which a diffusion hardly ever
      moves
    dim: 1
    period: 2 * pi
    smooth: -8 * sum(cos(2 * x))
    constants: {L: 32, smoothness: .inf}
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
annealing:
  adaptive: {label: Adaptive, description: 'Equal steps in the length of the path,
      which pilot runs measure', pilot: length}
