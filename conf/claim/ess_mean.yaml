label: Mean ESS of N particles
topic: Annealing
statement: The mean ESS of N particles is at least N / R
source: Derived for this project; docs/annealing.md gives the argument
targets: [circle_wells]
algorithms: [mala, ula]
annealing: [linear]
settings: {runs: 16384}
grid: {levels: [2, 4], h: [0.05], particles: [2, 8]}
quantity: mean_ess_fraction
at_least: ess_fraction
expect: holds
