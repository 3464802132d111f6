label: The tamed chain does not diverge
topic: Folklore on taming
statement: On a quartic well, under 1% of tamed chains diverge, from a far start or at a large step
source: Folklore
algorithms: [tamed_sgula]
targets: [quartic, double_well]
grid: {h: [0.05, 0.5, 1], k: [1000], start: [0, 10, 1000]}
quantity: diverged_share
at_most: 0.01
expect: holds
