format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  claims: {kind: claims, description: 'The ledger, with the verdict and the slack
      of every claim', claims: all}
claim:
  active_trace_any_penalty:
    label: Active trace, any convex penalty
    topic: Folklore on proximal samplers
    statement: For any convex penalty, a constraint included, B_ref does not grow
      as the smoothing falls
    source: The result of Xin and Zhang, arXiv 2608.13467, without its Lipschitz penalty
    grid:
      smoothing: [0.01, 0.001, 0.0001, 1.0e-05, 1.0e-06]
      h: [0.5 / (L_f + 1 / smoothing)]
    requires: [m > 0, smoothness == 0]
    search:
      families: [l1, box]
    quantity: b_ref
    order: {in: smoothing, at_least: 0, within: 0.01}
    expect: violated
  active_trace_bounded:
    label: Active trace stays bounded
    topic: Proximal
    statement: For a Lipschitz penalty, B_ref does not grow as the smoothing falls,
      where d / lam has order -1
    source: Xin and Zhang, arXiv 2608.13467
    grid:
      smoothing: [0.01, 0.001, 0.0001, 1.0e-05, 1.0e-06]
      h: [0.5 / (L_f + 1 / smoothing)]
    requires: [m > 0, G < inf]
    search:
      families: [l1, skew_l1, piecewise_linear]
    quantity: b_ref
    order: {in: smoothing, at_least: 0, within: 0.01}
    expect: holds
  active_trace_group:
    label: Active trace, groups
    topic: Proximal
    statement: For groups of q, B_ref is at most the sum over blocks of q v (2w)^q
      S + 2 w q (v S)^(1/q), whatever the smoothing
    source: Xin and Zhang, arXiv 2608.13467, Proposition 7.6
    requires: [m > 0, h <= 0.5 / (L_f + 1 / smoothing), smoothing <= 1]
    search:
      families: [group]
    quantity: b_ref
    at_most: b_ref_bound
    expect: holds
  active_trace_l1:
    label: Active trace, l1
    topic: Proximal
    statement: For an l1 penalty, B_ref is at most 4 w sum_i S(L_i, w, 1), whatever
      the smoothing
    source: Xin and Zhang, arXiv 2608.13467, Corollary 7.4
    requires: [m > 0, h <= 0.5 / (L_f + 1 / smoothing)]
    search:
      families: [l1, skew_l1]
    quantity: b_ref
    at_most: b_ref_bound
    expect: holds
  active_trace_piecewise_linear:
    label: Active trace, piecewise linear
    topic: Proximal
    statement: For a piecewise-linear penalty, B_ref is at most 2 sum_i S(L_i, G_i,
      1) D_i, whatever the smoothing
    source: Xin and Zhang, arXiv 2608.13467, Proposition 7.3
    requires: [m > 0, h <= 0.5 / (L_f + 1 / smoothing)]
    search:
      families: [hinge, piecewise_linear]
    quantity: b_ref
    at_most: b_ref_bound
    expect: holds
  active_trace_total_variation:
    label: Active trace, total variation
    topic: Proximal
    statement: For total variation, B_ref is at most 8 sqrt(2) w (d - 1) max_j S(L_j,
      2 sqrt(2) w, 1), whatever the smoothing
    source: Xin and Zhang, arXiv 2608.13467, Corollary 7.10
    requires: [m > 0, h <= 0.5 / (L_f + 1 / smoothing)]
    search:
      families: [total_variation]
    quantity: b_ref
    at_most: b_ref_bound
    expect: holds
  annealing_decay:
    label: log R falls as 1 / T
    topic: Annealing
    statement: With invariant moves that mix, log R falls in inverse proportion to
      the levels
    source: Derived for this project; docs/maths/annealing.md gives the argument
    targets:
    - {name: gaussian, condition: 4}
    annealing: [linear, cosine]
    start: {mean: -1, sd: 1}
    settings: {kernel: diffusion}
    grid:
      levels: [128, 256, 512, 1024, 2048]
      moves: [2]
      h: [0.5]
    quantity: log_r
    order: {in: levels, equals: -1, within: 0.05}
    expect: holds
  annealing_error_in_particles:
    label: The error falls as 1 / sqrt(N)
    topic: Folklore on annealing
    statement: The error of a weighted mean falls as the inverse square root of the
      particles
    source: Folklore
    targets:
    - {name: gaussian, dim: 1}
    algorithms: [mala]
    annealing: [linear]
    start: {mean: -0.5, sd: 1.5}
    grid:
      levels: [4]
      h: [0.4]
      particles: [16, 64, 256, 1024]
    settings: {runs: 4096}
    quantity: weighted_mean_error
    order: {in: particles, equals: -0.5, within: 0.15}
    expect: holds
  annealing_error_step_floor:
    label: Plain weights leave a floor
    topic: Folklore on annealing
    statement: With ULA moves and plain weights, a weighted mean on a skew target
      keeps a bias, so more particles stop helping
    source: Folklore
    targets:
    - name: gaussian_l1
      penalty:
        kind: piecewise_linear
        kinks: [0]
        slopes: [0, 3]
    algorithms: [ula]
    annealing: [linear]
    start: {mean: -0.5, sd: 1.5}
    grid:
      levels: [4]
      moves: [2]
      h: [0.4]
      particles: [256, 512, 1024, 2048, 4096]
    settings: {weights: plain}
    quantity: weighted_mean_error
    order: {in: particles, at_least: 0, within: 0.2}
    expect: holds
  annealing_length:
    label: T log R tends to the squared length
    topic: Annealing
    statement: With perfect moves on the adaptive schedule, T log R is within 2% of
      the path's squared length from 256 levels on
    source: Syed et al., arXiv 2408.12057, as recalled
    targets: [circle_wells]
    annealing: [adaptive]
    settings: {kernel: perfect}
    grid:
      levels: [256, 1024]
      moves: [1]
      h: [1]
    quantity: log_r
    equals: {value: squared_length / levels, within: 0.02 * squared_length / levels}
    expect: holds
  annealing_levels_beat_moves:
    label: More levels beat more moves
    topic: Folklore on annealing
    statement: Between two Gaussians, at a fixed budget T L, one move at each of T
      L levels gives the least log R
    source: Folklore
    targets:
    - {name: gaussian, dim: 1}
    - {name: gaussian, condition: 4}
    annealing: [linear]
    start: {mean: -2, sd: 2}
    settings: {kernel: diffusion}
    grid:
      levels: [2, 16, 128]
      moves: [2, 16]
      h: [0.01, 0.1, 1]
    quantity: log_r
    at_least: log_r_single_moves
    expect: holds
  annealing_logarithmic_levels:
    label: O(log 1/eps) adaptive levels suffice
    topic: Folklore on annealing
    statement: An adaptive schedule reaches log R <= eps in O(log 1/eps) levels, so
      log R falls faster than T^-2
    source: Folklore
    targets: [circle_wells]
    annealing: [adaptive]
    settings: {kernel: perfect}
    grid:
      levels: [16, 32, 64, 128, 256]
    quantity: log_r
    order: {in: levels, at_most: -2}
    expect: violated
  annealing_plain_weights_unbiased:
    label: Plain weights on ULA are unbiased
    topic: Folklore on annealing
    statement: Annealing with ULA moves and plain weights is unbiased, to within 1%
    source: Folklore
    targets:
    - {name: gaussian, dim: 1}
    algorithms: [ula]
    annealing: [linear]
    start: {mean: -2, sd: 2}
    settings: {weights: plain}
    grid:
      levels: [10, 100, 1000]
      moves: [2]
      h: [0.4]
    quantity: mean_weight
    equals: {value: 1, within: 0.01}
    expect: violated
  annealing_reverse_unbiased:
    label: Reverse run, unbiased for 1 / Z
    topic: Annealing
    statement: The reciprocal weight of a reverse run from exact draws has mean 1
      / Z
    source: Grosse, Ghahramani and Adams, arXiv 1511.02543, as recalled
    targets:
    - name: circle_wells
      params: {b: 1}
    algorithms: [mala, ula]
    annealing: [linear]
    grid:
      levels: [4, 16]
      moves: [2]
      h: [0.05]
    settings: {paths: 16384}
    quantity: mean_reverse_weight
    equals: {value: 1, within: 0.03}
    expect: holds
  annealing_sandwich_lower:
    label: Sandwich, forward run
    topic: Annealing
    statement: The mean log weight of a forward run is at most log Z
    source: Grosse, Ghahramani and Adams, arXiv 1511.02543, as recalled
    algorithms: [mala, ula]
    annealing: [linear]
    grid:
      levels: [4]
      moves: [2]
    search:
      families: [circle]
    quantity: forward_gap
    at_most: 0
    expect: holds
  annealing_sandwich_upper:
    label: Sandwich, reverse run
    topic: Annealing
    statement: The mean log weight of a reverse run from exact draws is at least log
      Z
    source: Grosse, Ghahramani and Adams, arXiv 1511.02543, as recalled
    algorithms: [mala, ula]
    annealing: [linear]
    grid:
      levels: [4]
      moves: [2]
    search:
      families: [circle]
    quantity: reverse_gap
    at_least: 0
    expect: holds
  annealing_split_is_negligible:
    label: Short levels make the split negligible
    topic: Folklore on annealing
    statement: Between two Gaussians, while the time h L of a level is under a tenth
      of the relaxation time, single moves lower log R by under 10%
    source: Folklore
    targets:
    - {name: gaussian, dim: 1}
    - {name: gaussian, condition: 4}
    annealing: [linear]
    start: {mean: -2, sd: 2}
    settings: {kernel: diffusion}
    grid:
      levels: [16, 128, 1024]
      moves: [2, 8]
      h: [0.003, 0.01]
    requires: [h * moves * L <= 0.1]
    quantity: log_r
    at_most: 1.1 * log_r_single_moves
    expect: holds
  annealing_unbiased_backward:
    label: Unbiased, backward weights
    topic: Annealing
    statement: With unadjusted moves and backward weights, the mean weight is the
      ratio of normalising constants at every step size
    source: Derived for this project; docs/maths/annealing.md gives the argument
    algorithms: [ula]
    annealing: [linear]
    quantity: mean_weight
    equals: {value: 1, within: 1.0e-06}
    expect: holds
  annealing_unbiased_invariant:
    label: Unbiased, invariant moves
    topic: Annealing
    statement: With moves that preserve each level, the mean weight is the ratio of
      normalising constants
    source: Neal 2001, arXiv physics/9803008, as recalled
    algorithms: [mala, random_walk]
    annealing: [linear]
    quantity: mean_weight
    equals: {value: 1, within: 0.0001}
    expect: holds
  baoab_order:
    label: BAOAB, order 2 in time
    topic: Higher-order and kinetic
    statement: The stationary averages of BAOAB are accurate to order 2 in the time
      step sqrt(2h), so to order 1 in h
    source: Leimkuhler and Matthews 2013. Recalled, and not checked against the paper
    algorithms: [baoab]
    targets: [log_cosh]
    requires: [m > 0, smoothness >= 4]
    grid:
      h: [0.001, 0.004, 0.016, 0.064]
    search: false
    quantity: second_moment_bias
    order: {in: h, at_least: 1, within: 0.1}
    expect: holds
  ess_folklore_constant:
    label: Some C has log R <= C sum B² / 2
    topic: Folklore on annealing
    statement: One constant C gives log ESS >= log N - (C / 2) sum B_t^2, however
      many the levels
    source: Folklore
    targets: [slow_circle]
    start:
      name: slow_circle
      smooth: -sum(8 * cos(2 * x) + 2 * cos(x))
      constants: {L: 34}
    annealing: [linear]
    settings: {kernel: diffusion}
    grid:
      levels: [8, 16, 32, 64]
      moves: [1]
      h: [1]
    quantity: ess_constant
    order: {in: levels, at_most: 0, within: 0.1}
    expect: violated
  ess_folklore_gaussian:
    label: log R <= sum B², between Gaussians
    topic: Folklore on annealing
    statement: Between two Gaussians, with perfect moves, log ESS is at least log
      N minus the sum of B_t^2
    source: Folklore
    targets:
    - {name: gaussian, dim: 1}
    start: {mean: -2, sd: 2}
    annealing: [linear]
    settings: {kernel: perfect}
    grid:
      levels: [4, 16, 64]
      moves: [1]
      h: [1]
    quantity: log_r
    at_most: sum_b_squared
    expect: vacuous
  ess_folklore_slow_moves:
    label: log R <= sum B², for any moves
    topic: Folklore on annealing
    statement: With invariant moves, log ESS is at least log N minus the sum of B_t^2,
      for large N
    source: Folklore
    targets: [slow_circle]
    start:
      name: slow_circle
      smooth: -sum(8 * cos(2 * x) + 2 * cos(x))
      constants: {L: 34}
    annealing: [linear]
    settings: {kernel: diffusion}
    grid:
      levels: [10, 40]
      moves: [1]
      h: [1]
    quantity: log_r
    at_most: sum_b_squared
    expect: violated
  ess_identity:
    label: log R, perfect moves
    topic: Annealing
    statement: With perfect moves, R is the product over levels of Z(2 b_t - b_{t-1})
      Z(b_{t-1}) / Z(b_t)^2
    source: Derived for this project; docs/maths/annealing.md gives the argument
    annealing: [linear, power]
    settings: {kernel: perfect}
    quantity: log_r
    equals: {value: product_of_levels, within: 1.0e-06}
    expect: holds
  ess_least_loss:
    label: Least log R of any schedule
    topic: Annealing
    statement: With perfect moves, log R is at least the squared Hellinger angle between
      the ends, over T
    source: Derived for this project; docs/maths/annealing.md gives the argument
    annealing: [linear, power]
    settings: {kernel: perfect}
    quantity: log_r
    at_least: angle_bound
    expect: holds
  ess_likely:
    label: Likely ESS of N particles
    topic: Annealing
    statement: With probability 1 - p - q, the ESS is at least (N / R) p (1 - sqrt(2
      R log(1/q) / N))^2, here at p = 0.5 and q = 0.1
    source: Derived for this project; docs/maths/annealing.md gives the argument
    algorithms: [mala, ula]
    annealing: [linear]
    params: {p: 0.5, q: 0.1}
    settings: {share: 0.6, runs: 256}
    grid:
      levels: [4]
      moves: [2]
      particles: [32, 1024]
    search:
      families: [circle]
      effort: 0.5
    quantity: ess_fraction_quantile
    at_least: ess_fraction * p * maximum(0, 1 - sqrt(2 * log(1 / q) / (ess_fraction
      * particles)))**2
    expect: holds
  ess_mean:
    label: Mean ESS of N particles
    topic: Annealing
    statement: The mean ESS of N particles is at least N / R
    source: Derived for this project; docs/maths/annealing.md gives the argument
    algorithms: [mala, ula]
    annealing: [linear]
    settings: {runs: 4096}
    grid:
      levels: [4]
      moves: [2]
      particles: [2, 8]
    search:
      families: [circle]
    quantity: mean_ess_fraction
    at_least: ess_fraction
    expect: holds
  ess_mixing:
    label: ESS bound, mixing
    topic: Annealing
    statement: With invariant moves, log R is at most half the sum of c_t^2, where
      c_t = O_t + d_t c_{t+1}
    source: Derived for this project; docs/maths/annealing.md gives the argument
    algorithms: [mala]
    annealing: [linear]
    search:
      families: [circle]
      effort: 5
    quantity: log_r
    at_most: mixing_bound
    expect: holds
  ess_no_worse:
    label: ESS bound, no worse than one level
    topic: Annealing
    statement: With invariant moves, R is at most that of plain importance sampling
    source: Derived for this project; docs/maths/annealing.md gives the argument
    algorithms: [mala]
    annealing: [linear]
    quantity: log_r
    at_most: one_level_bound
    expect: holds
  ess_perfect:
    label: ESS bound, perfect moves
    topic: Annealing
    statement: With perfect moves, log R is at most the sum of B_t^2
    source: Derived for this project; docs/maths/annealing.md gives the argument
    annealing: [linear, power]
    settings: {kernel: perfect}
    search:
      families: [circle]
      effort: 5
    quantity: log_r
    at_most: sum_b_squared
    expect: holds
  ess_range:
    label: ESS bound, range, in every run
    topic: Annealing
    statement: With any moves and plain weights, every run has an ESS of at least
      N / cosh(S / 2)^2
    source: Derived for this project; docs/maths/annealing.md gives the argument
    algorithms: [mala, ula]
    annealing: [linear]
    settings: {weights: plain}
    grid:
      levels: [4]
      moves: [2]
      particles: [2, 16]
    search:
      families: [circle]
    quantity: least_ess_fraction
    at_least: exp(-range_bound)
    expect: holds
  ess_smoothing:
    label: ESS bound, smoothing
    topic: Annealing
    statement: With invariant moves, R is at most pi_0(r_1^2) times the product of
      sup K_{t-1} r_t^2
    source: Derived for this project; docs/maths/annealing.md gives the argument
    algorithms: [mala]
    annealing: [linear]
    search:
      families: [circle]
      effort: 5
    quantity: log_r
    at_most: smoothing_bound
    expect: holds
  fixed_taming_order:
    label: Taming without h has order 1
    topic: Folklore on taming
    statement: Taming by 1 + |g| or max(1, |g|), with no h in it, also adds a bias
      of order h
    source: Folklore
    algorithms: [tsula_smooth, tsula_clip]
    targets: [double_well]
    grid:
      h: [0.2, 0.1, 0.05, 0.025, 0.0125]
    quantity: w1
    order: {in: h, at_least: 1, within: 0.1}
    expect: violated
  fixed_taming_spread:
    label: Taming by 1 + |g| gives sd 0.83
    topic: Folklore on taming
    statement: On the double well, from x = 3 at h = 0.2, taming by 1 + |g| gives
      a standard deviation of 0.83
    source: Folklore
    algorithms: [tsula_smooth]
    targets: [double_well]
    start: 3
    grid:
      h: [0.2]
      k: [1000, .inf]
    quantity: sd
    equals: {value: 0.83, within: 0.05}
    expect: violated
  heun_order:
    label: Heun, order 2
    topic: Higher-order and kinetic
    statement: With additive noise, Heun's method makes stationary averages accurate
      to order 2
    source: Kloeden and Platen 1992, chapter 15. Recalled, and not checked against
      the book
    algorithms: [heun]
    targets: [log_cosh, gaussian]
    requires: [smoothness >= 6, m > 0, h <= 1 / L]
    search: false
    quantity: second_moment_bias
    order: {in: h, at_least: 2, within: 0.1}
    expect: holds
  kinetic_euler_contraction:
    label: Contraction of kinetic Euler
    topic: Higher-order and kinetic
    statement: With friction^2 >= 4 L and dt = sqrt(2h) under 1 / (2 friction), squared
      distances shrink by m dt / (2 friction) a step
    source: Leimkuhler, Paulin and Whalley, arXiv 2302.10684. The order m / L was
      checked in the abstract; the constants are recalled
    algorithms: [kinetic_euler]
    params: {dt: sqrt(2 * h)}
    requires: [m > 0, friction**2 >= 4 * L, dt < 1 / (2 * friction)]
    quantity: spectral_gap
    at_least: 1 - sqrt(1 - m * dt / (2 * friction))
    expect: holds
  kinetic_euler_order:
    label: Kinetic Euler, order 1 in time
    topic: Higher-order and kinetic
    statement: The stationary W2 bias of kinetic Euler and of the exponential integrator
      is of order 1 in sqrt(2h), so of order 1/2 in h
    source: Cheng, Chatterji, Bartlett and Jordan 2018, for the exponential integrator.
      Recalled, and not checked against the paper
    algorithms: [kinetic_euler, kinetic_exponential]
    targets: [log_cosh]
    requires: [m > 0, smoothness >= 2]
    grid:
      h: [0.0001, 0.0004, 0.0016, 0.0064]
    search: false
    quantity: w2
    order: {in: h, at_least: 0.5, within: 0.1}
    expect: holds
  kinetic_splitting_contraction:
    label: Contraction of BAOAB and OBABO
    topic: Higher-order and kinetic
    statement: With dt = sqrt(2h) under (1 - exp(-friction dt)) / (4 sqrt(L)), squared
      distances shrink by m dt^2 / (4 (1 - exp(-friction dt))) a step
    source: Leimkuhler, Paulin and Whalley, arXiv 2302.10684. The order m / L was
      checked in the abstract; the constants are recalled
    algorithms: [baoab, obabo]
    params: {dt: sqrt(2 * h), damping: -expm1(-friction * dt)}
    requires: [m > 0, dt < damping / (4 * sqrt(L))]
    quantity: spectral_gap
    at_least: 1 - sqrt(1 - m * dt**2 / (4 * damping))
    expect: holds
  kinetic_splitting_order:
    label: OBABO and UBU, order 2 in time
    topic: Higher-order and kinetic
    statement: The stationary W2 bias of OBABO and UBU is of order 2 in the time step
      sqrt(2h), so of order 1 in h
    source: Monmarché 2021; Sanz-Serna and Zygalakis 2021. Recalled, and not checked
      against the papers
    algorithms: [obabo, ubu]
    targets: [log_cosh]
    requires: [m > 0, smoothness >= 4]
    grid:
      h: [0.001, 0.004, 0.016, 0.064]
    search: false
    quantity: w2
    order: {in: h, at_least: 1, within: 0.1}
    expect: holds
  leimkuhler_matthews_order:
    label: Leimkuhler-Matthews, order 2
    topic: Tamed and subgradient
    statement: Averaging two consecutive noises makes stationary averages accurate
      to order 2
    source: Leimkuhler and Matthews 2013
    algorithms: [leimkuhler_matthews]
    requires: [smoothness >= 6, convex_at_infinity == 1, h <= 1 / L]
    quantity: second_moment_bias
    order: {in: h, at_least: 2, within: 0.1}
    expect: holds
  mala_optimal_acceptance:
    label: MALA accepts 57.4% at its best step
    topic: Metropolis
    statement: On N(0, I) in high dimension, MALA accepts 57.4% of its proposals at
      the step with 2h = 1.65^2 d^(-1/3)
    source: Roberts and Rosenthal 1998. The rate 0.574 was checked in a secondary
      source; the step is derived from their recalled limit
    algorithms: [mala]
    targets:
    - {name: gaussian, condition: 1}
    grid:
      dim: [1000, 10000]
      h: [1.65**2 / 2 * d**(-1 / 3)]
      k: [.inf]
    quantity: acceptance_rate
    equals: {value: 0.574, within: 0.005}
    expect: holds
  mala_optimal_step:
    label: No step makes MALA faster
    topic: Metropolis
    statement: On N(0, I) in high dimension, h times MALA's acceptance rate is at
      no step more than 1% above its value at 2h = 1.65^2 d^(-1/3)
    source: Roberts and Rosenthal 1998. The rate 0.574 was checked in a secondary
      source; the step is derived from their recalled limit
    algorithms: [mala]
    targets:
    - {name: gaussian, condition: 1}
    params: {best: 1.65**2 / 2 * d**(-1 / 3)}
    grid:
      dim: [1000, 10000]
      h: [0.6 * best, 0.8 * best, 0.9 * best, best, 1.1 * best, 1.25 * best, 2 * best,
        4 * best]
      k: [.inf]
    quantity: acceptance_rate
    at_most: 1.01 * 0.574 * best / h
    expect: holds
  mean_curvature_bound:
    label: Mean curvature, bound
    topic: Proximal
    statement: Under the smoothed target, the mean squared gradient has a bound that
      is free of the smoothing
    source: Xin and Zhang, arXiv 2609.40193, Lemma 4.1
    requires: [m > 0]
    quantity: mean_square_gradient
    at_most: ((G + sqrt(G**2 + 4 * tau_f)) / 2)**2
    expect: holds
  mean_curvature_identity:
    label: Mean curvature, identity
    topic: Proximal
    statement: Under the smoothed target, the mean squared gradient equals the mean
      trace of the Hessian
    source: Xin and Zhang, arXiv 2609.40193, Lemma 4.1
    requires: [m > 0, G > 0, smoothness_f >= 2]
    quantity: mean_square_gradient
    equals: {value: mean_curvature, within: 1e-8 * mean_curvature}
    expect: holds
  myula_cost_order_one:
    label: Cost of MYULA, eps^-1
    topic: Proximal
    statement: MYULA reaches an accuracy eps in at most eps^-1 steps, up to a logarithm
    source: Xin and Zhang, arXiv 2609.40193
    algorithms: [myula]
    start: {mean: 0, sd: 3 / sqrt(m)}
    requires: [m > 0, G > 0]
    search: {effort: 0.3}
    quantity: steps_per_e_fold
    order: {in: eps, at_least: -1, within: 0.05}
    expect: holds
  myula_cost_order_two:
    label: Cost of MYULA, eps^-2
    topic: Proximal
    statement: MYULA reaches an accuracy eps in at most eps^-2 steps, up to a logarithm
    source: Xin and Zhang, arXiv 2608.13467
    algorithms: [myula]
    start: {mean: 0, sd: 3 / sqrt(m)}
    requires: [m > 0, G > 0]
    search: {effort: 0.3}
    quantity: steps_per_e_fold
    order: {in: eps, at_least: -2}
    expect: holds
  myula_explicit_bound:
    label: MYULA, with constants
    topic: Proximal
    statement: MYULA's W2^2 + 2 h KL to the smoothed target contracts to a floor set
      by the active trace
    source: Derived in docs/maths/active-trace.md, along the proof of Theorem 5.2
      of Xin and Zhang, arXiv 2608.13467
    algorithms: [myula]
    requires: [m > 0, h <= 0.5 / L_f]
    search: {effort: 0.5}
    quantity: phi
    at_most: (1 - m * h)**k * phi_start + ((4 * G**2 / (1 - h * L_f) + 2 * tau_f +
      2 * b_ref) * h + (d * h / smoothing)**2 / 2) / m
    expect: holds
  myula_least_constant:
    label: MYULA, the least C
    topic: Proximal
    statement: The bound on MYULA, whose constant C is not given, holds for h L_f
      <= 1/2 with C = 8. The value reported is the least C that fits
    source: Xin and Zhang, arXiv 2608.13467, Theorem 5.2; C = 8 is derived in docs/maths/active-trace.md
    algorithms: [myula]
    requires: [m > 0, h <= 0.5 / L_f]
    search: {effort: 0.5}
    quantity: least_c
    at_most: 8
    expect: holds
  nonconvex_contraction:
    label: Contraction without convexity
    topic: Folklore on taming
    statement: On the kinked double well, the tamed chain's W2 error fits C (1 - c
      h)^k + floor, with c at least 0.1 at every step size
    source: Folklore
    algorithms: [tamed_sgula]
    targets: [double_well_l1]
    start: 3
    grid:
      h: [0.01, 0.03, 0.1]
    quantity: fitted_rate
    at_least: 0.1
    expect: holds
  nonconvex_floor_order:
    label: Floor of order 1/2 without convexity
    topic: Folklore on taming
    statement: On a dissipative target that need not be convex or smooth, the floor
      of the tamed chain's W2 error is of order 1/2 or better
    source: Folklore
    algorithms: [tamed_sgula]
    requires: [dissipativity_a > 0, semi_convexity > 0]
    quantity: w2
    order: {in: h, at_least: 0.5}
    expect: holds
  percentile_taming_order:
    label: Taming by a percentile has order 1
    topic: Folklore on taming
    statement: Taming by a running percentile of |g| also adds a bias of order h,
      here to E x^2
    source: Folklore
    algorithms: [tsula_adaptive]
    targets: [double_well]
    grid:
      h: [0.04, 0.02, 0.01, 0.005]
    settings: {chains: 8192, time: 12}
    quantity: second_moment_bias
    order: {in: h, at_least: 1, within: 0.1}
    expect: violated
  prox_gradient_large_step:
    label: Proximal gradient at h = 0.002
    topic: Folklore on proximal samplers
    statement: On the sparse regression, most proximal gradient chains survive 150
      steps of h = 0.002
    source: Folklore
    algorithms: [prox_gradient]
    targets: [sparse_regression]
    start: 0
    grid:
      h: [0.002]
      k: [150]
    settings: {chains: 128}
    quantity: diverged_share
    at_most: 0.5
    expect: violated
  prox_gradient_stable_step:
    label: Proximal gradient under 2 / L_f
    topic: Folklore on proximal samplers
    statement: On the sparse regression, nine proximal gradient chains in ten survive
      1,000 steps just under 2 / L_f
    source: The stability limit of a gradient step
    algorithms: [prox_gradient]
    targets: [sparse_regression]
    start: 0
    grid:
      h: [1.98 / L_f]
      k: [1000]
    settings: {chains: 128}
    quantity: diverged_share
    at_most: 0.1
    expect: holds
  prox_output_is_sparse:
    label: The prox's output is sparse
    topic: Folklore on proximal samplers
    statement: Summed along a proximal gradient chain, the non-zero coordinates of
      the prox's output are at most a tenth of d times the steps, so tracking them
      saves nine tenths of the work
    source: Folklore
    algorithms: [prox_gradient]
    targets:
    - sparse_regression
    - name: sparse_regression
      penalty: {weight: 10}
    - name: sparse_regression
      penalty: {weight: 50}
    - name: sparse_regression
      penalty: {weight: 200}
    - name: sparse_regression
      penalty: {weight: 1000}
    start: 0
    grid:
      h: [1 / L_f]
      k: [1000]
    quantity: support_share
    at_most: 0.1
    expect: violated
  psgla_w2:
    label: W2, PSGLA
    topic: Proximal
    statement: PSGLA's squared W2 error contracts down to a floor of order h
    source: Salim, Kovalev and Richtarik 2019, Corollary 3
    algorithms: [psgla]
    requires: [m > 0, h <= 1 / L_f]
    quantity: w2_squared
    at_most: (1 - m * h)**k * w2_squared_start + h * (2 * L_f * d + G**2) / m
    expect: holds
  randomized_midpoint_order:
    label: Randomized midpoint, order 1
    topic: Higher-order and kinetic
    statement: The stationary W2 bias of the randomized midpoint is at most of order
      h, with no assumption on the Hessian's smoothness
    source: Yu, Karagulyan and Dalalyan 2024. Recalled, and not checked against the
      paper
    algorithms: [randomized_midpoint]
    targets: [log_cosh]
    requires: [m > 0, h <= 1 / L]
    grid:
      h: [0.005, 0.01, 0.02, 0.04, 0.08]
    search: false
    quantity: w2
    order: {in: h, at_least: 1, within: 0.1}
    expect: holds
  smoothing_bias_kl:
    label: Smoothing bias in KL
    topic: Proximal
    statement: The KL divergence from the smoothed target to the target is at most
      G^4 lam^2 / 32
    source: Xin and Zhang, arXiv 2608.13467, Proposition 5.9
    requires: [m > 0]
    quantity: smoothing_kl
    at_most: G**4 * smoothing**2 / 32
    expect: holds
  smoothing_bias_w2:
    label: Smoothing bias in W2
    topic: Proximal
    statement: Smoothing the penalty moves the target by at most G^2 lam / (4 sqrt(m))
      in W2
    source: Xin and Zhang, arXiv 2608.13467, Proposition 5.9
    requires: [m > 0]
    quantity: smoothing_w2
    at_most: G**2 * smoothing / (4 * sqrt(m))
    expect: holds
  state_is_sparse:
    label: The chain's state is sparse
    topic: Folklore on proximal samplers
    statement: Summed along a proximal gradient chain, the non-zero coordinates of
      its state are at most a tenth of d times the steps
    source: Folklore
    algorithms: [prox_gradient]
    targets:
    - sparse_regression
    - name: sparse_regression
      penalty: {weight: 1000}
    start: 0
    grid:
      h: [1 / L_f]
      k: [1000]
    quantity: nonzero_share
    at_most: 0.1
    expect: violated
  step_scaled_taming_order:
    label: Step-scaled taming has order 1
    topic: Folklore on taming
    statement: On the double wells, a taming that scales with the step adds a bias
      of order h
    source: Folklore
    algorithms: [tamed_sgula, tamed_split]
    targets: [double_well, double_well_l1]
    quantity: w1
    order: {in: h, equals: 1, within: 0.15}
    expect: holds
  subgradient_choice_matters:
    label: The choice of subgradient matters
    topic: Folklore on taming
    statement: The choice of subgradient at a kink moves the chain's mean by 1e-6
      or more
    source: Folklore
    algorithms: [tamed_sgula]
    targets: [double_well_l1]
    start: 1
    grid:
      h: [0.02, 0.1]
      k: [1, 10, 100, .inf]
    quantity: subgradient_effect
    at_least: 1.0e-06
    expect: violated
  subgradient_choice_on_a_kink:
    label: The subgradient matters from a kink
    topic: Folklore on taming
    statement: From a start on the kink, the choice of subgradient moves the mean
      after one step by at least h G
    source: Folklore
    algorithms: [tamed_sgula]
    targets: [double_well_l1]
    start: 0
    grid:
      h: [0.02, 0.1]
      k: [1]
    quantity: subgradient_effect
    at_least: h * G
    expect: holds
  subgradient_w1_order:
    label: Subgradient, W1 of order 1/4
    topic: Tamed and subgradient
    statement: With a subgradient of linear growth and a semi-convex U, the stationary
      W1 bias is of order 1/4 or better
    source: Johnston, Lytras, Makras and Sabanis, arXiv 2502.03458, as restated
    algorithms: [sgula]
    requires: [growth_p <= 1, semi_convexity < inf, convex_at_infinity == 1]
    quantity: w1
    order: {in: h, at_least: 0.25}
    expect: holds
  subgradient_w2_order:
    label: Subgradient, W2 of order 1/8
    topic: Tamed and subgradient
    statement: With a subgradient of linear growth and a semi-convex U, the stationary
      W2 bias is of order 1/8 or better
    source: Johnston, Lytras, Makras and Sabanis, arXiv 2502.03458, as restated
    algorithms: [sgula]
    requires: [growth_p <= 1, semi_convexity < inf, convex_at_infinity == 1]
    quantity: w2
    order: {in: h, at_least: 0.125}
    expect: holds
  tamed_never_diverges:
    label: The tamed chain does not diverge
    topic: Folklore on taming
    statement: On a quartic well, under 1% of tamed chains diverge, from a far start
      or at a large step
    source: Folklore
    algorithms: [tamed_sgula]
    targets: [quartic, double_well]
    grid:
      h: [0.05, 0.5, 1]
      k: [1000]
      start: [0, 10, 1000]
    quantity: diverged_share
    at_most: 0.01
    expect: holds
  tamed_second_moment_bounded:
    label: Tamed second moments stay bounded
    topic: Folklore on taming
    statement: On the double wells, in up to 100 dimensions, the tamed chain's second
      moment stops growing with k
    source: Folklore
    algorithms: [tamed_sgula]
    targets:
    - double_well
    - double_well_l1
    - {name: double_well, dim: 100}
    grid:
      h: [0.2]
      start: [0, 3]
    quantity: second_moment
    order: {in: k, at_most: 0, within: 0.01}
    expect: holds
  tamed_tv_order:
    label: Tamed, total variation of order 1/2
    topic: Tamed and subgradient
    statement: If the gradient points outward and grows polynomially, the tamed chain's
      total variation bias is of order 1/2 or better
    source: Brosse, Durmus, Moulines and Sabanis, arXiv 1710.05559, Theorem 4
    algorithms: [tamed_sgula]
    requires: [smoothness >= 2, dissipativity_a > 0, growth_p < inf]
    quantity: tv
    order: {in: h, at_least: 0.5}
    expect: holds
  tamed_w2_order_half:
    label: Tamed, W2 of order 1/2
    topic: Tamed and subgradient
    statement: On a strongly convex target, the tamed chain's stationary W2 bias is
      of order 1/2 or better
    source: Brosse, Durmus, Moulines and Sabanis, arXiv 1710.05559, Theorem 5
    algorithms: [tamed_sgula, tamed_coordinatewise]
    requires: [m > 0, smoothness >= 1, growth_p < inf]
    quantity: w2
    order: {in: h, at_least: 0.5}
    expect: holds
  tamed_w2_order_one:
    label: Tamed, W2 of order 1
    topic: Tamed and subgradient
    statement: With a locally Lipschitz Hessian as well, the tamed chain's stationary
      W2 bias is of order h
    source: Brosse, Durmus, Moulines and Sabanis, arXiv 1710.05559, Theorem 6
    algorithms: [tamed_sgula]
    requires: [m > 0, smoothness >= 3, growth_p < inf]
    quantity: w2
    order: {in: h, at_least: 1, within: 0.1}
    expect: holds
  ula_diverges_at_large_steps:
    label: ULA diverges at a large step
    topic: Folklore on taming
    statement: On a quartic well, nine ULA chains in ten diverge within 1,000 steps
      of 0.5 or more, even from x = 0
    source: Folklore
    algorithms: [ula]
    targets: [quartic, double_well]
    start: 0
    grid:
      h: [0.5, 1]
      k: [1000]
    quantity: diverged_share
    at_least: 0.9
    expect: holds
  ula_diverges_from_far:
    label: ULA diverges from a far start
    topic: Folklore on taming
    statement: On a quartic well, nine ULA chains in ten diverge from x = 10, even
      at h = 0.05
    source: Folklore
    algorithms: [ula]
    targets: [quartic, double_well]
    start: 10
    grid:
      h: [0.05, 0.1]
      k: [100]
    quantity: diverged_share
    at_least: 0.9
    expect: holds
  ula_kl_vempala_wibisono:
    label: KL, Vempala and Wibisono 2019
    topic: ULA
    statement: Under a log-Sobolev inequality, ULA's KL divergence contracts down
      to a floor of order h d
    source: Vempala and Wibisono, NeurIPS 2019, as restated
    algorithms: [ula]
    params: {a: log_sobolev}
    requires: [a > 0, h <= a / (4 * L**2)]
    quantity: kl
    at_most: exp(-a * h * k) * kl_start + 8 * h * d * L**2 / a
    expect: holds
  ula_renyi_bias:
    label: Renyi, Chewi et al. 2022
    topic: ULA
    statement: Under a log-Sobolev inequality, ULA's stationary Renyi divergence of
      order q = 2 is at most q h d L^2 / a
    source: Chewi, Erdogdu, Li, Shen and Zhang, COLT 2022. Recalled. The paper hides
      a constant and logarithms, taken here as 1
    algorithms: [ula]
    params: {a: log_sobolev, q: 2}
    requires: [a > 0, h <= a / (192 * q**2 * L**2), k == inf]
    quantity: {renyi: 2}
    at_most: q * h * d * L**2 / a
    expect: holds
  ula_w2_dalalyan_karagulyan:
    label: W2, Dalalyan and Karagulyan 2019
    topic: ULA
    statement: ULA's W2 error contracts down to a floor of order sqrt(h d)
    source: Dalalyan and Karagulyan, arXiv 1710.00095, Theorem 1, as restated
    algorithms: [ula]
    requires: [m > 0, h <= 2 / (m + L)]
    quantity: w2
    at_most: (1 - m * h)**k * w2_start + 1.65 * (L / m) * sqrt(h * d)
    expect: holds
  ula_w2_decreasing_steps:
    label: W2 under decreasing steps
    topic: ULA
    statement: From a start within (L / m) sqrt(d / (m + L)), steps of 2 / (m + L
      + 2 m k / 3) bring ULA's W2 error down as 1 / sqrt(k)
    source: Dalalyan and Karagulyan, arXiv 1710.00095, Theorem 2 with K_1 = 0. The
      abstract was checked; the constants are recalled
    algorithms:
    - {name: ula, schedule: 2 / (m + L + 2 * m * k / 3)}
    requires: [m > 0, w2_start <= (L / m) * sqrt(d / (m + L))]
    grid:
      h: [1 / L]
      k: [0, 1, 4, 16]
    search:
      families: [gaussian, two_level, skew]
    quantity: w2
    at_most: 3.5 * L * sqrt(d) / (m * sqrt(m + L + 2 * m * k / 3))
    expect: holds
  ula_w2_durmus_majewski_miasojedow:
    label: W2², Durmus et al. 2019
    topic: ULA
    statement: ULA's squared W2 error contracts down to a floor of 2 L h d / m
    source: Durmus, Majewski and Miasojedow, JMLR 20(73), Theorem 9, as restated
    algorithms: [ula]
    requires: [m > 0, h <= 1 / L]
    quantity: w2_squared
    at_most: exp(-m * h * k) * w2_squared_start + 2 * L * h * d / m
    expect: holds
  ula_w2_mean_curvature:
    label: W2², Dalalyan and Karagulyan 2026
    topic: ULA
    statement: ULA's squared W2 floor depends on the mean curvature M, and not on
      the largest
    source: Dalalyan and Karagulyan, arXiv 2605.31413, Theorem 1
    algorithms: [ula]
    requires: [m > 0, h <= 1 / L]
    quantity: w2_squared
    at_most: exp(-2 * m * h * k) * w2_squared_start + (M + m) * h * d / (2 * m)
    expect: holds
  ula_w2_one_step:
    label: W2, one step
    topic: ULA
    statement: One step of ULA contracts W2 by 1 - m h, and adds a bias of order h^(3/2)
    source: The recursion that sums to Theorem 1 of Dalalyan and Karagulyan, arXiv
      1710.00095, as restated
    algorithms: [ula]
    requires: [m > 0, h <= 2 / (m + L), k >= 1]
    quantity: w2
    at_most: (1 - m * h) * w2_before + 1.65 * L * h**1.5 * sqrt(d)
    expect: holds
  ula_w2_pedrotti_whalley:
    label: W2 bias, Pedrotti and Whalley 2026
    topic: ULA
    statement: ULA's stationary W2 bias is of order h sqrt(d)
    source: Pedrotti and Whalley, arXiv 2608.02430, Theorem 1
    algorithms: [ula]
    requires: [m > 0, h <= 1 / L, smoothness >= 2, k == inf]
    quantity: w2
    at_most: 6 * h * L * sqrt(d / m)
    expect: holds
target:
  gaussian(condition=4):
    label: Gaussian, condition=4
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 10
    params: {condition: 4}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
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
  gaussian_l1(kind=piecewise_linear, kinks=[0], slopes=[0, 3]):
    label: Gaussian with l1, kind=piecewise_linear, kinks=[0], slopes=[0, 3]
    description: A standard Gaussian with a kink at 0
    dim: 1
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
    penalty:
      kind: piecewise_linear
      weight: 1.0
      kinks: [0]
      slopes: [0, 3]
  circle_wells:
    label: Wells on a circle
    description: Two wells of unequal width on a circle, at inverse temperature `b`
    dim: 1
    params: {b: 4.0}
    period: 2 * pi
    smooth: b * sum(sin(x)**2 * (1 + cos(x) / 2))
    constants: {L: 3 * abs(b), smoothness: .inf}
  circle_wells(b=1):
    label: Wells on a circle, b=1
    description: Two wells of unequal width on a circle, at inverse temperature `b`
    dim: 1
    params: {b: 1}
    period: 2 * pi
    smooth: b * sum(sin(x)**2 * (1 + cos(x) / 2))
    constants: {L: 3 * abs(b), smoothness: .inf}
  log_cosh:
    label: Log-cosh
    description: Strongly convex and smooth, but not Gaussian
    dim: 1
    smooth: sum(x**2 / 2 + logcosh(x))
    constants: {m: 1, L: 2, M: 2, tau: 2 * dim, dissipativity_a: 1, dissipativity_b: 0,
      growth_c: 2, growth_p: 1, smoothness: .inf}
  slow_circle:
    label: Slow circle
    description: Two equal wells on a circle, between which a diffusion hardly ever
      moves
    dim: 1
    period: 2 * pi
    smooth: -8 * sum(cos(2 * x))
    constants: {L: 32, smoothness: .inf}
  slow_circle(smooth=-sum(8 * cos(2 * x) + 2 * cos(x)), L=34):
    label: Slow circle, smooth=-sum(8 * cos(2 * x) + 2 * cos(x)), L=34
    description: Two equal wells on a circle, between which a diffusion hardly ever
      moves
    dim: 1
    period: 2 * pi
    smooth: -sum(8 * cos(2 * x) + 2 * cos(x))
    constants: {L: 34, smoothness: .inf}
  double_well:
    label: Double well
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 1
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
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
  gaussian(condition=1, dim=1000):
    label: Gaussian, condition=1, dim=1000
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
  gaussian(condition=1, dim=10000):
    label: Gaussian, condition=1, dim=10000
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 10000
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  double_well_l1:
    label: Double well with l1
    description: A double well in each coordinate, with a kink at 0
    dim: 1
    smooth: sum((x**2 - 1)**2) / 2
    penalty: {kind: l1, weight: 0.8}
    constants: {semi_convexity_f: 2, convex_at_infinity_f: 1, dissipativity_a_f: 2,
      dissipativity_b_f: 2 * dim, growth_c_f: 2, growth_p_f: 3, smoothness_f: .inf}
  sparse_regression:
    label: Sparse regression
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 1.2}
  sparse_regression(weight=10):
    label: Sparse regression, weight=10
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 10}
  sparse_regression(weight=50):
    label: Sparse regression, weight=50
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 50}
  sparse_regression(weight=200):
    label: Sparse regression, weight=200
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 200}
  sparse_regression(weight=1000):
    label: Sparse regression, weight=1000
    description: The lasso with more coefficients than rows, on simulated data with
      a sparse truth
    simulate: sparse
    dim: 300
    params: {rows: 120, nonzero: 10, seed: 0}
    noise: 0.1
    penalty: {kind: l1, weight: 1000}
  quartic:
    label: Quartic
    description: Strongly convex, with a gradient that is not Lipschitz
    dim: 1
    smooth: sum(x**4 / 4 + x**2 / 2)
    constants: {m: 1, dissipativity_a: 1, dissipativity_b: 0, growth_c: 2, growth_p: 3,
      smoothness: .inf}
  double_well(dim=100):
    label: Double well, dim=100
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 100
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
annealing:
  linear: {label: Linear, description: Equal steps in b, b: u}
  cosine: {label: Cosine, description: Short steps at both ends, b: (1 - cos(pi *
      u)) / 2}
  adaptive: {label: Adaptive, description: 'Equal steps in the length of the path,
      which pilot runs measure', pilot: length}
  power:
    label: Power
    description: Short steps near the start, for a target much narrower than it
    params: {a: 4.0}
    b: u**a
algorithm:
  mala: {label: MALA, description: ULA with a Metropolis step, drift: subgradient,
    metropolis: true}
  ula: {label: ULA, description: Unadjusted Langevin; at a kink it takes a subgradient,
    drift: subgradient}
  random_walk: {label: Random-walk Metropolis, description: 'A Gaussian step of sd
      sqrt(2h) with no drift, and a Metropolis step', drift: none, metropolis: true}
  baoab:
    label: BAOAB
    description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews
      2013)
    integrator: baoab
    params: {friction: 2.0}
    tune:
      friction: [0.25, 1, 4]
  tsula_smooth: {label: TSULA smooth, description: 'No h in the taming, so it samples
      the wrong law at every step size', drift: subgradient, control: true, taming: g
      / (1 + norm(g))}
  tsula_clip: {label: TSULA clip, description: 'Clips the drift to length 1, so it
      samples the wrong law at every step size', drift: subgradient, control: true,
    taming: 'g / maximum(1, norm(g))'}
  heun: {label: Heun, description: 'Averages the drift at x and at an Euler step from
      it; two gradients, order 2', in_all: false, step: 'kick = sqrt(2 * h) * normal()

      trial = x - h * drift(x) + kick

      x = x - h * (drift(x) + drift(trial)) / 2 + kick

      '}
  kinetic_euler:
    label: Kinetic Euler
    description: Euler's step for kinetic Langevin, with a time step of sqrt(2h)
    in_all: false
    params: {friction: 2.0}
    requires: [friction > 0]
    state: {v: normal()}
    step: 'dt = sqrt(2 * h)

      x, v = x + dt * v, v - dt * (friction * v + drift(x)) + sqrt(2 * friction *
      dt) * normal()

      '
    tune:
      friction: [0.25, 1, 4]
  kinetic_exponential:
    label: Kinetic exponential
    description: Kinetic Langevin, solved exactly over a time sqrt(2h) with the gradient
      held fixed
    in_all: false
    params: {friction: 2.0}
    requires: [friction > 0]
    state: {v: normal()}
    step: 'dt = sqrt(2 * h)

      a = friction * dt

      terminal = -drift(x) / friction

      w = terminal + exp(-a) * (v - terminal) + sqrt(-expm1(-2 * a)) * normal()

      # Given the velocity at both ends, the distance covered is Gaussian.

      reach = tanh(a / 2) / friction

      spread = sqrt(2 * maximum(a - 2 * tanh(a / 2), 0)) / friction

      x = x + dt * terminal + reach * (v + w - 2 * terminal) + spread * normal()

      v = w

      '
    tune:
      friction: [0.25, 1, 4]
  obabo:
    label: OBABO
    description: Kinetic Langevin; a leapfrog step of sqrt(2h) between two half steps
      of friction
    in_all: false
    params: {friction: 2.0}
    requires: [friction > 0]
    state: {v: normal()}
    step: 'dt = sqrt(2 * h)

      kept = exp(-friction * dt / 2)

      fresh = sqrt(-expm1(-friction * dt))

      v = kept * v + fresh * normal()

      v = v - dt / 2 * drift(x)

      x = x + dt * v

      v = v - dt / 2 * drift(x)

      v = kept * v + fresh * normal()

      '
    tune:
      friction: [0.25, 1, 4]
  ubu:
    label: UBU
    description: Kinetic Langevin; one kick between two exact half steps of free motion
      with friction
    in_all: false
    params: {friction: 2.0}
    requires: [friction > 0]
    state: {v: normal()}
    step: 'dt = sqrt(2 * h)

      a = friction * dt / 2

      # Given the velocity at both ends of a half step, the distance covered is Gaussian.

      reach = tanh(a / 2) / friction

      spread = sqrt(2 * maximum(a - 2 * tanh(a / 2), 0)) / friction

      w = exp(-a) * v + sqrt(-expm1(-2 * a)) * normal()

      x = x + reach * (v + w) + spread * normal()

      w = w - dt * drift(x)

      v = exp(-a) * w + sqrt(-expm1(-2 * a)) * normal()

      x = x + reach * (w + v) + spread * normal()

      '
    tune:
      friction: [0.25, 1, 4]
  leimkuhler_matthews: {label: Leimkuhler-Matthews, description: Averages successive
      noises; order 2 for stationary averages, drift: subgradient, integrator: leimkuhler_matthews}
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
  tamed_sgula:
    label: Tamed SGULA
    description: Taming by the norm (TULA, Brosse et al. 2019), fed with a subgradient
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * norm(g))
    tune:
      c: [0.1, 1]
  tsula_adaptive:
    label: TSULA adaptive
    description: Tames by a percentile of recent gradient norms, so it samples the
      wrong law
    drift: subgradient
    control: true
    running_quantile: {level: 0.9, window: 100, warm_up: 20}
    taming: g / (1 + norm(g) / quantile)
  prox_gradient: {label: Proximal gradient, description: 'A proximal gradient step,
      then the noise', drift: smooth, integrator: prox_before_noise}
  psgla: {label: PSGLA, description: 'A Langevin step on the smooth part, then the
      prox (Salim and Richtarik 2020)', drift: smooth, integrator: prox_after_noise}
  randomized_midpoint: {label: Randomized midpoint, description: Takes the drift at
      a random time within the step; two gradients a step, drift: subgradient, integrator: randomized_midpoint}
  tamed_split:
    label: Split taming
    description: Tames all but a linear part a x; it needs a h < 2
    drift: subgradient
    params: {a: 0.5, l: 2}
    taming: a * x + (g - a * x) / hypot(1, sqrt(h) * norm(x)**(l + 1))
  sgula: {label: SGULA, description: Another name for ula, drift: subgradient, alias: true}
  tamed_coordinatewise:
    label: Tamed per coordinate
    description: Each coordinate tamed on its own (TULAc, Brosse et al. 2019)
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * abs(g))
    tune:
      c: [0.1, 1]
  ula(schedule=2 / (m + L + 2 * m * k / 3)): {label: 'ULA, schedule=2 / (m + L + 2
      * m * k / 3)', description: Unadjusted Langevin; at a kink it takes a subgradient,
    drift: subgradient, schedule: 2 / (m + L + 2 * m * k / 3)}
