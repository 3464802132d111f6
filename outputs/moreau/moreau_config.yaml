format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  moreau:
    kind: sweep
    description: The exact error over smoothing and step size, split into smoothing
      bias and discretisation error
    targets:
    - gaussian_l1
    - {name: box_gaussian, dim: 1, label: Gaussian in a box}
    - name: gaussian_l1
      label: Gaussian with SCAD
      penalty: {kind: scad}
    algorithms: [myula]
    quantity: [discretisation_w2, w2]
    settings: {work: 20000000.0}
    grid:
      smoothing: [0.01, 0.03, 0.1, 0.3, 1]
      h: [0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
    bounds:
    - label: Xin and Zhang
      algorithms: [myula]
      quantity: discretisation_w2
      requires: [m > 0, G > 0, h * L_f <= 1 / 2]
      at_most: sqrt(myula_floor)
    - label: Xin and Zhang
      algorithms: [myula]
      quantity: w2
      requires: [m > 0, G > 0, h * L_f <= 1 / 2]
      at_most: sqrt(myula_floor) + smoothing_bias_bound
    plot: {x: h, hue: smoothing, col: quantity, row: target, sharey: row, ylabel: Distance}
    parts:
      bias:
        algorithms: []
        quantity: smoothing_w2
        fit: smoothing
        bounds: [smoothing_bias_w2]
        plot: {x: smoothing, hue: target}
      algorithms:
        algorithms: [myula, sgula, prox_gradient, psgla]
        quantity: w2
        grid: {smoothing: null}
        fit: h
        plot: {x: h, hue: algorithm, col: target}
target:
  gaussian_l1:
    label: Gaussian with l1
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
    penalty: {kind: l1, weight: 1.0}
  box_gaussian(dim=1):
    label: Gaussian in a box
    description: A Gaussian cut off outside a box, for proximal algorithms only
    dim: 1
    params: {condition: 4}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
    penalty: {kind: box, lower: -0.5, upper: 2.0}
  gaussian_l1(kind=scad):
    label: Gaussian with SCAD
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
    penalty: {kind: scad, weight: 1.0}
algorithm:
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
  sgula: {label: SGULA, description: Another name for ula, drift: subgradient, alias: true}
  prox_gradient: {label: Proximal gradient, description: 'A proximal gradient step,
      then the noise', drift: smooth, integrator: prox_before_noise}
  psgla: {label: PSGLA, description: 'A Langevin step on the smooth part, then the
      prox (Salim and Richtarik 2020)', drift: smooth, integrator: prox_after_noise}
