defaults: [myula, _self_]
label: SK-ROCK
description: Chebyshev stages on the Moreau envelope, for stiff targets (Pereyra et al. 2020)
integrator: skrock
stages: 5
smoothing: 2 * h / stages**2
