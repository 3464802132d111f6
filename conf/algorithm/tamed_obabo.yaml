defaults: [obabo, _self_]
label: Tamed OBABO
description: OBABO with a kick that grows at most linearly in x
in_all: false
taming: g / hypot(1, sqrt(h) * norm(g) / (1 + norm(x)))
tune: {friction: [0.25, 1, 4]}
