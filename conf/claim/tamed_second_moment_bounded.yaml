label: Tamed second moments stay bounded
topic: Folklore on taming
statement: On a dissipative target, the tamed chain's second moment never exceeds its first value plus twice the diffusion's bound
source: Folklore
algorithms: [tamed_sgula]
targets: [double_well, double_well_l1]
requires: ["dissipativity_a > 0"]
grid: {h: [0.02, 0.2], start: [0, 3]}
quantity: second_moment
at_most: second_moment_start + 2 * (dissipativity_b + d) / dissipativity_a
expect: holds
