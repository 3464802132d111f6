label: Random-walk Metropolis
description: A Gaussian step of sd sqrt(2h) with no drift, and a Metropolis step
drift: none
metropolis: true
