label: ESS bound, range, in every run
topic: Annealing
statement: With any moves and plain weights, every run has an ESS of at least N / cosh(S / 2)^2
source: Derived for this project; docs/maths/annealing.md gives the argument
algorithms: [mala, ula]
annealing: [linear]
settings: {weights: plain}
grid: {levels: [4], moves: [2], particles: [2, 16]}
search: {families: [circle]}  # On a line the bound is infinite.
quantity: least_ess_fraction
at_least: exp(-range_bound)
expect: holds
