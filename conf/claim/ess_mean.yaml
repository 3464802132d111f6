label: Mean ESS of N particles
topic: Annealing
statement: The mean ESS of N particles is at least N / R
source: Derived for this project; docs/maths/annealing.md gives the argument
algorithms: [mala, ula]
annealing: [linear]
settings: {runs: 4096}
grid: {levels: [4], moves: [2], particles: [2, 8]}
search: {families: [circle]}
quantity: mean_ess_fraction
at_least: ess_fraction
expect: holds
