label: ULA diverges at a large step
topic: Folklore on taming
statement: On a quartic well, nine ULA chains in ten diverge within 1,000 steps of 0.5 or more, even from x = 0
source: Folklore
algorithms: [ula]
targets: [quartic, double_well]
start: 0
grid: {h: [0.5, 1], k: [1000]}
quantity: diverged_share
at_least: 0.9
expect: holds
