label: ESS bound, range, in every run
topic: Annealing
statement: With any moves and plain weights, every run has an ESS of at least N / cosh(S / 2)^2
source: Derived for this project; docs/annealing.md gives the argument
targets: [{name: circle_wells, params: {b: 1}}, circle_wells]
algorithms: [mala, ula]
annealing: [linear]
settings: {weights: plain}
grid: {levels: [2, 8], h: [0.05], particles: [2, 16]}
quantity: least_ess_fraction
at_least: exp(-range_bound)
expect: holds
