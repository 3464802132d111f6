defaults: [ula, _self_]
label: Tamed SGULA
description: Taming by the norm (TULA, Brosse et al. 2019), fed with a subgradient
params: {c: 1.0}
taming: g / (1 + c * h * norm(g))
tune: {c: [0.1, 1]}
