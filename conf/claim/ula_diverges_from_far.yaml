label: ULA diverges from a far start
topic: Folklore on taming
statement: On a quartic well, nine ULA chains in ten diverge from x = 10, even at h = 0.05
source: Folklore
algorithms: [ula]
targets: [quartic, double_well]
start: 10
grid: {h: [0.05, 0.1], k: [100]}
quantity: diverged_share
at_least: 0.9
expect: holds
