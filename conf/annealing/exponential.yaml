label: Exponential
description: Steps that grow by a constant factor
params: {c: 5.0}
b: expm1(c * u) / expm1(c)
