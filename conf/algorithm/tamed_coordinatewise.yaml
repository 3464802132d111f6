defaults: [ula, _self_]
label: Tamed per coordinate
description: Each coordinate tamed on its own (TULAc, Brosse et al. 2019)
params: {c: 1.0}
taming: g / (1 + c * h * abs(g))
tune: {c: [0.1, 1]}
