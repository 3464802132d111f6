defaults: [ula, _self_]
label: TSULA adaptive
description: Tames by a percentile of recent gradient norms, so it samples the wrong law
control: true
running_quantile: {level: 0.9, window: 100, warm_up: 20}
taming: g / (1 + norm(g) / quantile)
