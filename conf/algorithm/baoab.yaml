label: BAOAB
description: Kinetic Langevin with a time step of sqrt(2h) (Leimkuhler and Matthews 2013)
integrator: baoab
params: {friction: 2.0}
tune: {friction: [0.25, 1, 4]}
