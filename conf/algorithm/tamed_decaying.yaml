defaults: [tamed_sgula, _self_]
label: Tamed, decaying step
description: The step rises to h over a warm-up, then falls as a power of k
params: {warm_up: 100, decay: 0.33}
schedule: h * minimum((k + 1) / warm_up, (warm_up / (k + 1))**decay)
