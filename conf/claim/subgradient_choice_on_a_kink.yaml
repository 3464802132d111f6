label: The subgradient matters from a kink
topic: Folklore on taming
statement: From a start on the kink, the choice of subgradient moves the mean after one step by at least h G
source: Folklore
algorithms: [tamed_sgula]
targets: [double_well_l1]
start: 0
grid: {h: [0.02, 0.1], k: [1]}
quantity: subgradient_effect
at_least: h * G
expect: holds
