format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  stability:
    kind: stability
    description: The share of diverged and stuck chains over step size and start
    targets:
    - double_well
    - {name: double_well, dim: 100, label: Double well}
    algorithms: all
    step_sizes: [0.001, 0.01, 0.03, 0.1, 0.3, 1]
    starts: [0, 10, 100, 1000]
    chains: 8
    steps: 1000
target:
  double_well:
    label: Double well
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 1
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
  double_well(dim=100):
    label: Double well
    description: Two wells in one dimension and a ring in more, with a cubic gradient
    dim: 100
    smooth: (sum(x**2) - 1)**2 / 4
    constants: {semi_convexity: 1, convex_at_infinity: 1, dissipativity_a: 1, dissipativity_b: 1,
      growth_c: 1, growth_p: 3, smoothness: .inf}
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
  leimkuhler_matthews: {label: Leimkuhler-Matthews, description: Averages successive
      noises; order 2 for stationary averages, drift: subgradient, integrator: leimkuhler_matthews}
  mala: {label: MALA, description: ULA with a Metropolis step, drift: subgradient,
    metropolis: true}
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
  prox_gradient: {label: Proximal gradient, description: 'A proximal gradient step,
      then the noise', drift: smooth, integrator: prox_before_noise}
  prox_mala: {label: Proximal MALA, description: The proximal gradient step with a
      Metropolis step, drift: smooth, integrator: prox_before_noise, metropolis: true}
  psgla: {label: PSGLA, description: 'A Langevin step on the smooth part, then the
      prox (Salim and Richtarik 2020)', drift: smooth, integrator: prox_after_noise}
  random_walk: {label: Random-walk Metropolis, description: 'A Gaussian step of sd
      sqrt(2h) with no drift, and a Metropolis step', drift: none, metropolis: true}
  randomized_midpoint: {label: Randomized midpoint, description: Takes the drift at
      a random time within the step; two gradients a step, drift: subgradient, integrator: randomized_midpoint}
  sgld:
    label: SGLD
    description: ULA on minibatches of a regression target's rows (Welling and Teh
      2011)
    gradient: {estimator: minibatch}
    settings: {batch: 32}
  skrock: {label: SK-ROCK, description: 'Chebyshev stages on the Moreau envelope,
      for stiff targets (Pereyra et al. 2020)', drift: moreau, smoothing: 2 * h /
      stages**2, integrator: skrock, stages: 5}
  tamed_coordinatewise:
    label: Tamed per coordinate
    description: Each coordinate tamed on its own (TULAc, Brosse et al. 2019)
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * abs(g))
    tune:
      c: [0.1, 1]
  tamed_decaying:
    label: Tamed, decaying step
    description: The step rises to h over a warm-up, then falls as a power of k
    drift: subgradient
    params: {c: 1.0, warm_up: 100, decay: 0.33}
    taming: g / (1 + c * h * norm(g))
    schedule: h * minimum((k + 1) / warm_up, (warm_up / (k + 1))**decay)
  tamed_mala:
    label: Tamed MALA
    description: The tamed step with a Metropolis step
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * norm(g))
    tune:
      c: [0.1, 1]
    metropolis: true
  tamed_sgula:
    label: Tamed SGULA
    description: Taming by the norm (TULA, Brosse et al. 2019), fed with a subgradient
    drift: subgradient
    params: {c: 1.0}
    taming: g / (1 + c * h * norm(g))
    tune:
      c: [0.1, 1]
  tamed_split:
    label: Split taming
    description: Tames all but a linear part a x; it needs a h < 2
    drift: subgradient
    params: {a: 0.5, l: 2}
    taming: a * x + (g - a * x) / hypot(1, sqrt(h) * norm(x)**(l + 1))
  tsula_adaptive:
    label: TSULA adaptive
    description: Tames by a percentile of recent gradient norms, so it samples the
      wrong law
    drift: subgradient
    control: true
    running_quantile: {level: 0.9, window: 100, warm_up: 20}
    taming: g / (1 + norm(g) / quantile)
  tsula_clip: {label: TSULA clip, description: 'Clips the drift to length 1, so it
      samples the wrong law at every step size', drift: subgradient, control: true,
    taming: 'g / maximum(1, norm(g))'}
  tsula_smooth: {label: TSULA smooth, description: 'No h in the taming, so it samples
      the wrong law at every step size', drift: subgradient, control: true, taming: g
      / (1 + norm(g))}
  ula: {label: ULA, description: Unadjusted Langevin; at a kink it takes a subgradient,
    drift: subgradient}
