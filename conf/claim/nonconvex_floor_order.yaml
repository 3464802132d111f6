label: Floor of order 1/2 without convexity
topic: Folklore on taming
statement: Without convexity or smoothness, the floor of the tamed chain's W2 error is of order 1/2 or better
source: Folklore
algorithms: [tamed_sgula]
targets: [double_well_l1]
quantity: w2
order: {in: h, at_least: 0.5}
expect: holds
