defaults: [prox_gradient, _self_]
label: Proximal MALA
description: The proximal gradient step with a Metropolis step
metropolis: true
