defaults: [tamed_sgula, _self_]
label: Tamed MALA
description: The tamed step with a Metropolis step
metropolis: true
tune: {c: [0.1, 1]}
