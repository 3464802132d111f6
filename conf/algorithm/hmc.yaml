label: HMC
description: Hamiltonian Monte Carlo, with `stages` leapfrog steps of length about sqrt(2h)
drift: subgradient
integrator: leapfrog
stages: 10
metropolis: true
tune: {stages: [2, 5, 12, 30]}
