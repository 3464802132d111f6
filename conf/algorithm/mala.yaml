defaults: [ula, _self_]
label: MALA
description: ULA with a Metropolis step
metropolis: true
