defaults: [ula, _self_]
label: TSULA smooth
description: No h in the taming, so it samples the wrong law at every step size
control: true
taming: g / (1 + norm(g))
