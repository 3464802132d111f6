format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  active_trace:
    kind: sweep
    description: The active trace against the smoothing, and the steps that an accuracy
      needs
    targets:
    - {name: gaussian_l1, dim: 6, label: 'l1, d = 6'}
    - name: gaussian_l1
      dim: 6
      label: Piecewise linear, d = 6
      penalty:
        kind: piecewise_linear
        kinks: [0, 1]
        slopes: [-0.5, 0.25, 1]
    - name: gaussian_l1
      dim: 3
      label: Group, d = 3
      penalty: {kind: group, size: 3}
    - name: gaussian_l1
      dim: 6
      label: Total variation, d = 6
      penalty: {kind: total_variation}
    algorithms: [myula]
    quantity: b_ref
    settings: {draws: 32768}
    grid:
      smoothing: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3]
      h: [1 / (2 * (L_f + 1 / smoothing))]
    bounds:
    - {label: Xin and Zhang, at_most: b_ref_bound}
    - {label: 'worst case, d / lam', at_most: d / smoothing}
    plot: {x: smoothing, col: target, col_wrap: 2, yscale: log}
    parts:
      cost:
        quantity: [steps_needed, steps_promised, steps_promised_worst_case]
        start: {mean: 0, sd: 3}
        grid:
          eps: [0.2, 0.1, 0.05, 0.025, 0.0125, 0.00625, 0.003125]
        plot: {x: eps, hue: quantity, col: target, ylabel: Steps to the accuracy}
      exponents:
        quantity: steps_per_e_fold
        start: {mean: 0, sd: 3}
        grid:
          eps: [0.2, 0.1, 0.05, 0.025, 0.0125, 0.00625, 0.003125]
        fit: eps
        plot: false
target:
  gaussian_l1(dim=6):
    label: l1, d = 6
    description: A standard Gaussian with a kink at 0
    dim: 6
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
    penalty: {kind: l1, weight: 1.0}
  gaussian_l1(dim=6, kind=piecewise_linear, kinks=[0, 1], slopes=[-0.5, 0.25, 1]):
    label: Piecewise linear, d = 6
    description: A standard Gaussian with a kink at 0
    dim: 6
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
      kinks: [0, 1]
      slopes: [-0.5, 0.25, 1]
  gaussian_l1(dim=3, kind=group, size=3):
    label: Group, d = 3
    description: A standard Gaussian with a kink at 0
    dim: 3
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
    penalty: {kind: group, weight: 1.0, size: 3}
  gaussian_l1(dim=6, kind=total_variation):
    label: Total variation, d = 6
    description: A standard Gaussian with a kink at 0
    dim: 6
    params: {condition: 1}
    requires: [condition > 0]
    smooth: sum(linspace(1, condition, dim) * x**2) / 2
    constants: {m: 'min(linspace(1, condition, dim))', L: 'max(linspace(1, condition,
        dim))', M: 'mean(linspace(1, condition, dim))', tau: 'sum(linspace(1, condition,
        dim))', dissipativity_a: 'min(linspace(1, condition, dim))', dissipativity_b: 0,
      growth_c: 'max(linspace(1, condition, dim))', growth_p: 1, smoothness: .inf,
      log_z: 'sum(log(2 * pi / linspace(1, condition, dim))) / 2'}
    penalty: {kind: total_variation, weight: 1.0}
algorithm:
  myula: {label: MYULA, description: 'ULA on the Moreau envelope of the penalty (Durmus,
      Moulines and Pereyra 2018)', drift: moreau, smoothing: 2 * h}
