defaults: [ula, _self_]
label: Split taming
description: Tames all but a linear part a x; it needs a h < 2
params: {a: 0.5, l: 2}
taming: a * x + (g - a * x) / hypot(1, sqrt(h) * norm(x)**(l + 1))
