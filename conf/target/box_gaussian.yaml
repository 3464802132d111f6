defaults: [gaussian, _self_]
label: Gaussian in a box
description: A Gaussian cut off outside a box, for proximal algorithms only
dim: 2
params: {condition: 4}
penalty: {kind: box, lower: -0.5, upper: 2.0}
