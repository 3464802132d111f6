format: 1
packages: {langevin-bench: 0.1.0, jax: 0.10.2, jaxlib: 0.10.2, numpy: 2.4.6, scipy: 1.17.1,
  blackjax: 1.7.1, pot: 0.9.7.post1}
backend: cpu
settings:
  budget: {description: The committed figures and tables, seeds: 4, chains: 1.0, length: 1.0,
    grid_points: null}
study:
  integrators:
    kind: sweep
    description: The stationary bias of higher-order and kinetic schemes, against
      the step and the friction
    targets: [log_cosh, gaussian_l1]
    algorithms: [ula, heun, leimkuhler_matthews, randomized_midpoint, kinetic_exponential,
      baoab, ubu]
    quantity: w2
    grid:
      h: [0.002, 0.005, 0.01, 0.02, 0.05, 0.1]
    fit: h
    plot: {x: h, hue: algorithm, col: target}
    parts:
      friction:
        algorithms: [kinetic_exponential, baoab, obabo, ubu]
        grid:
          h: [0.02]
          algorithm.friction: [0.5, 2, 8, 32]
        plot: {x: algorithm.friction, hue: algorithm, col: target}
target:
  log_cosh:
    label: Log-cosh
    description: Strongly convex and smooth, but not Gaussian
    dim: 1
    smooth: sum(x**2 / 2 + logcosh(x))
    constants: {m: 1, L: 2, M: 2, tau: 2 * dim, dissipativity_a: 1, dissipativity_b: 0,
      growth_c: 2, growth_p: 1, smoothness: .inf}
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
algorithm:
  ula: {label: ULA, description: Unadjusted Langevin; at a kink it takes a subgradient,
    drift: subgradient}
  heun: {label: Heun, description: 'Averages the drift at x and at an Euler step from
      it; two gradients, order 2', in_all: false, step: 'kick = sqrt(2 * h) * normal()

      trial = x - h * drift(x) + kick

      x = x - h * (drift(x) + drift(trial)) / 2 + kick

      '}
  leimkuhler_matthews: {label: Leimkuhler-Matthews, description: Averages successive
      noises; order 2 for stationary averages, drift: subgradient, integrator: leimkuhler_matthews}
  randomized_midpoint: {label: Randomized midpoint, description: Takes the drift at
      a random time within the step; two gradients a step, drift: subgradient, integrator: randomized_midpoint}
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
  baoab:
    label: BAOAB
    description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews
      2013)
    integrator: baoab
    params: {friction: 2.0}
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
  kinetic_exponential(friction=0.5):
    label: Kinetic exponential, friction=0.5
    description: Kinetic Langevin, solved exactly over a time sqrt(2h) with the gradient
      held fixed
    in_all: false
    params: {friction: 0.5}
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
  kinetic_exponential(friction=2):
    label: Kinetic exponential, friction=2
    description: Kinetic Langevin, solved exactly over a time sqrt(2h) with the gradient
      held fixed
    in_all: false
    params: {friction: 2}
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
  kinetic_exponential(friction=8):
    label: Kinetic exponential, friction=8
    description: Kinetic Langevin, solved exactly over a time sqrt(2h) with the gradient
      held fixed
    in_all: false
    params: {friction: 8}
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
  kinetic_exponential(friction=32):
    label: Kinetic exponential, friction=32
    description: Kinetic Langevin, solved exactly over a time sqrt(2h) with the gradient
      held fixed
    in_all: false
    params: {friction: 32}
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
  baoab(friction=0.5):
    label: BAOAB, friction=0.5
    description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews
      2013)
    integrator: baoab
    params: {friction: 0.5}
    tune:
      friction: [0.25, 1, 4]
  baoab(friction=2):
    label: BAOAB, friction=2
    description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews
      2013)
    integrator: baoab
    params: {friction: 2}
    tune:
      friction: [0.25, 1, 4]
  baoab(friction=8):
    label: BAOAB, friction=8
    description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews
      2013)
    integrator: baoab
    params: {friction: 8}
    tune:
      friction: [0.25, 1, 4]
  baoab(friction=32):
    label: BAOAB, friction=32
    description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews
      2013)
    integrator: baoab
    params: {friction: 32}
    tune:
      friction: [0.25, 1, 4]
  obabo(friction=0.5):
    label: OBABO, friction=0.5
    description: Kinetic Langevin; a leapfrog step of sqrt(2h) between two half steps
      of friction
    in_all: false
    params: {friction: 0.5}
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
  obabo(friction=2):
    label: OBABO, friction=2
    description: Kinetic Langevin; a leapfrog step of sqrt(2h) between two half steps
      of friction
    in_all: false
    params: {friction: 2}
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
  obabo(friction=8):
    label: OBABO, friction=8
    description: Kinetic Langevin; a leapfrog step of sqrt(2h) between two half steps
      of friction
    in_all: false
    params: {friction: 8}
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
  obabo(friction=32):
    label: OBABO, friction=32
    description: Kinetic Langevin; a leapfrog step of sqrt(2h) between two half steps
      of friction
    in_all: false
    params: {friction: 32}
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
  ubu(friction=0.5):
    label: UBU, friction=0.5
    description: Kinetic Langevin; one kick between two exact half steps of free motion
      with friction
    in_all: false
    params: {friction: 0.5}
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
  ubu(friction=2):
    label: UBU, friction=2
    description: Kinetic Langevin; one kick between two exact half steps of free motion
      with friction
    in_all: false
    params: {friction: 2}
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
  ubu(friction=8):
    label: UBU, friction=8
    description: Kinetic Langevin; one kick between two exact half steps of free motion
      with friction
    in_all: false
    params: {friction: 8}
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
  ubu(friction=32):
    label: UBU, friction=32
    description: Kinetic Langevin; one kick between two exact half steps of free motion
      with friction
    in_all: false
    params: {friction: 32}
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
