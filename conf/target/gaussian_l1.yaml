defaults: [gaussian, _self_]
label: Gaussian with l1
description: A standard Gaussian with a kink at 0
dim: 1
params: {condition: 1}
penalty: {kind: l1, weight: 1.0}
