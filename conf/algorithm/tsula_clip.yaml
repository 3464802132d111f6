defaults: [ula, _self_]
label: TSULA clip
description: Clips the drift to length 1, so it samples the wrong law at every step size
control: true
taming: g / maximum(1, norm(g))
