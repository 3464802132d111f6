format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  imaging:
    kind: imaging
    description: MYULA, SK-ROCK and the subgradient sampler at equal cost on total-variation
      deblurring
    targets: [deblurring]
    algorithms:
    - myula
    - {name: skrock, stages: 15, label: SK-ROCK}
    - {name: ula, label: Subgradient}
    side: 64
    calls: 60000
    check_side: 8
    check_chains: 4
    check_draws: 4096
target:
  deblurring(side=64):
    label: Deblurring, side=64
    description: A blurred, noisy image under a total-variation prior; give your own
      with --data
    data: camera
    params: {side: 64, seed: 0}
    image: {observed: false, blur: uniform, width: 5, boundary: reflect}
    noise: 0.003
    penalty: {kind: total_variation_2d, weight: 12.0}
  deblurring(side=8):
    label: Deblurring, side=8
    description: A blurred, noisy image under a total-variation prior; give your own
      with --data
    data: camera
    params: {side: 8, seed: 0}
    image: {observed: false, blur: uniform, width: 5, boundary: reflect}
    noise: 0.003
    penalty: {kind: total_variation_2d, weight: 12.0}
algorithm:
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
  skrock(stages=15): {label: SK-ROCK, description: 'Chebyshev stages on the Moreau
      envelope, for stiff targets (Pereyra et al. 2020)', drift: moreau, smoothing: 2
      * h / stages**2, integrator: skrock, stages: 15}
  ula: {label: Subgradient, description: Unadjusted Langevin; at a kink it takes a
      subgradient, drift: subgradient}
