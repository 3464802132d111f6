format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  leaderboard:
    kind: leaderboard
    description: The oracle calls that each sampler needs for a low error, tuning
      included, beside NUTS and MCLMC
    targets:
    - {group: smooth, name: hierarchical, label: Eight schools}
    - group: smooth
      name: gaussian
      dim: 1000
      params: {condition: 100}
      label: Stiff Gaussian
    - group: smooth
      name: rotated_gaussian
      dim: 20
      params: {condition: 100}
      label: Rotated Gaussian
    - {group: steep, name: quartic, dim: 30, far: 100, label: Quartic}
    - {group: steep, name: double_well, dim: 10, far: 100, label: Ring}
    - group: steep
      name: ginzburg_landau
      params: {side: 3}
      far: 10
      label: Ginzburg-Landau
    - group: kinked
      name: gaussian_l1
      dim: 30
      penalty: {weight: 5}
      label: Kinked Gaussian
    - {group: kinked, name: diabetes_lasso}
    - {group: kinked, name: stack_loss}
    - {group: multimodal, name: mixture_l1, label: Two modes}
    - {group: multimodal, name: double_well_l1, dim: 10, beta: 4, label: Kinked wells}
    - {group: multimodal, name: phase_retrieval}
    algorithms: all
    featured: [replica_exchange]
    reserves: [barker, heun, kinetic_euler, kinetic_exponential, ktula, leimkuhler_matthews,
      mirror, mtula, obabo, prox_gradient, random_walk, randomized_midpoint, reflected,
      sgld, sgld_control_variate, sgld_svrg, skrock, stula, tamed_decaying, tamed_mala,
      tamed_obabo, tamed_split, tamed_ubu, theta_method, tsula_adaptive, tsula_clip,
      tsula_smooth, tusla, ubu, variable_diffusion, variable_diffusion_mala]
    without_penalty: {myula: ula, psgla: ula, prox_mala: mala}
    yardsticks: [nuts, mclmc]
    calls: 50000
target:
  hierarchical:
    label: Eight schools
    description: The effects of coaching in eight schools, which share a normal law
      of unknown mean and spread
    variables:
      mu: {}
      tau: {lower: 0}
      z: {shape: 8}
    params:
      effect: [28, 8, -3, 7, -1, 1, 18, 12]
      stderr: [15, 10, 16, 11, 9, 11, 10, 18]
    smooth: mu**2 / 50 + log1p(tau**2 / 25) + sum(z**2 + ((effect - mu - tau * z)
      / stderr)**2) / 2
    start: {mean: 0, sd: 2}
    constants: {smoothness: .inf}
  gaussian(dim=1000, condition=100):
    label: Stiff Gaussian
    description: Independent coordinates, with precisions evenly spaced from 1 to
      `condition`
    dim: 1000
    params: {condition: 100}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
  rotated_gaussian(dim=20, condition=100):
    label: Rotated Gaussian
    description: Precisions in geometric steps from 1 to `condition`, along axes that
      mix all the coordinates
    dim: 20
    params: {condition: 100}
    requires: [condition >= 1, dim >= 2]
    smooth: "sum(condition**linspace(0.0, 1.0, dim)\n    * (x @ cos(pi / dim * reshape(arange(dim)\
      \ + 0.5, (dim, 1)) * (arange(dim) + 0.5)))**2) / dim"
    start: {mean: 0, sd: 1}
    constants: {m: 1, L: condition, M: 'mean(condition**linspace(0.0, 1.0, dim))',
      tau: 'sum(condition**linspace(0.0, 1.0, dim))', dissipativity_a: 1, dissipativity_b: 0,
      growth_c: condition, growth_p: 1, smoothness: .inf, log_z: dim * (log(2 * pi)
        / 2 - log(condition) / 4)}
  quartic(dim=30):
    label: Quartic
    description: Strongly convex, with a gradient that is not Lipschitz
    dim: 30
    smooth: sum(x**4 / 4 + x**2 / 2)
    constants: {m: 1, dissipativity_a: 1, dissipativity_b: 0, growth_c: 2, growth_p: 3,
      smoothness: .inf}
  double_well(dim=10):
    label: Ring
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 10
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  ginzburg_landau(side=3):
    label: Ginzburg-Landau
    description: Coupled double wells on a periodic cubic lattice of `side`^3 sites
    dim: side**3
    params: {side: 3, tau: 2.0, alpha: 0.1, lam: 0.5}
    requires: [dim == side**3, tau > 0, alpha >= 0, lam > 0]
    smooth: "sum((1 - tau) * x**2 / 2 + tau * lam * x**4 / 4) + tau * alpha / 2 *\
      \ sum(\n    (roll(reshape(x, (side, side, side)), 1, 0) - reshape(x, (side,\
      \ side, side)))**2\n  + (roll(reshape(x, (side, side, side)), 1, 1) - reshape(x,\
      \ (side, side, side)))**2\n  + (roll(reshape(x, (side, side, side)), 1, 2) -\
      \ reshape(x, (side, side, side)))**2)"
    constants: {semi_convexity: 'maximum(tau - 1, 0)', convex_at_infinity: 1, dissipativity_a: 1,
      dissipativity_b: dim * tau / (4 * lam), growth_c: abs(1 - tau) + 12 * tau *
        alpha + tau * lam, growth_p: 3, smoothness: .inf}
  gaussian_l1(dim=30, weight=5):
    label: Kinked Gaussian
    description: A standard Gaussian with a kink at 0
    dim: 30
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
    penalty: {kind: l1, weight: 5}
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
  mixture_l1:
    label: Two modes
    description: Two separated Gaussian modes of unequal weight, times a Laplace prior
    dim: 2
    params: {centre: 1.5, sd: 0.6, share: 0.7}
    requires: [sd > 0, share > 0, share < 1]
    smooth: "-logaddexp(log(share) - sum((x - centre)**2) / (2 * sd**2),\n       \
      \    log(1 - share) - sum((x + centre)**2) / (2 * sd**2))"
    penalty: {kind: l1, weight: 0.5}
    start: {mean: 0, sd: 2}
    constants: {L_f: 'maximum(1, dim * centre**2 / sd**2 - 1) / sd**2', tau_f: dim
        / sd**2, semi_convexity_f: 'maximum(0, dim * centre**2 / sd**2 - 1) / sd**2',
      convex_at_infinity_f: 1, dissipativity_a_f: 1 / (2 * sd**2), dissipativity_b_f: dim
        * centre**2 / (2 * sd**2), growth_c_f: 'maximum(1, sqrt(dim) * abs(centre))
        / sd**2', growth_p_f: 1, smoothness_f: .inf, log_z_f: dim * log(2 * pi * sd**2)
        / 2 + log(share + (1 - share))}
  double_well_l1(dim=10, beta=4):
    label: Kinked wells
    description: A double well in each coordinate, with a kink at 0
    dim: 10
    smooth: sum((x**2 - 1)**2) / 2
    penalty: {kind: l1, weight: 0.8}
    constants: {semi_convexity_f: 2, convex_at_infinity_f: 1, dissipativity_a_f: 2,
      dissipativity_b_f: 2 * dim, growth_c_f: 2, growth_p_f: 3, smoothness_f: .inf}
    beta: 4
  phase_retrieval:
    label: Phase retrieval
    description: A unit vector seen through noisy squares of its projections; a quartic
      loss with modes at x and -x
    simulate: intensities
    dim: 10
    params: {rows: 60, seed: 0}
    noise: 2.5
    start: {mean: 0, sd: 1}
    reference: {stored: phase_retrieval}
algorithm:
  baoab:
    label: BAOAB
    description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews
      2013)
    integrator: baoab
    params: {friction: 2.0}
    tune:
      friction: [0.25, 1, 4]
  hmc:
    label: HMC
    description: Hamiltonian Monte Carlo, with `stages` leapfrog steps of length about
      sqrt(2h)
    drift: subgradient
    integrator: leapfrog
    stages: 10
    metropolis: true
    tune:
      stages: [2, 5, 12, 30]
  mala: {label: MALA, description: ULA with a Metropolis step, drift: subgradient,
    metropolis: true}
  ula: {label: ULA, description: Unadjusted Langevin; at a kink it takes a subgradient,
    drift: subgradient}
  tamed_coordinatewise:
    label: Tamed per coordinate
    description: Each coordinate tamed on its own (TULAc, Brosse et al. 2019)
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * abs(g))
    tune:
      c: [0.1, 1]
  tamed_sgula:
    label: Tamed SGULA
    description: Taming by the norm (TULA, Brosse et al. 2019), fed with a subgradient
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * norm(g))
    tune:
      c: [0.1, 1]
  replica_exchange:
    label: Replica exchange
    description: ULA beside a hotter chain, with an offer to swap after each step
    in_all: false
    params: {temperature: 4.0}
    requires: [temperature >= 1]
    state: {hot: x}
    step: 'x = x - h * drift(x) + sqrt(2 * h) * normal()

      hot = hot - h * drift(hot) + sqrt(2 * h * temperature) * normal()

      swap = log(uniform()) < (1 - 1 / temperature) * (U(x) - U(hot))

      x, hot = where(swap, hot, x), where(swap, x, hot)

      '
    tune:
      temperature: [2, 4, 8]
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
  prox_mala: {label: Proximal MALA, description: The proximal gradient step with a
      Metropolis step, drift: smooth, integrator: prox_before_noise, metropolis: true}
  psgla: {label: PSGLA, description: 'A Langevin step on the smooth part, then the
      prox (Salim and Richtarik 2020)', drift: smooth, integrator: prox_after_noise}
