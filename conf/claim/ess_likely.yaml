label: Likely ESS of N particles
topic: Annealing
statement: With probability 1 - p - q, the ESS is at least (N / R) p (1 - sqrt(2 R log(1/q) / N))^2, here at p = 0.5 and q = 0.1
source: Derived for this project; docs/maths/annealing.md gives the argument
algorithms: [mala, ula]
annealing: [linear]
params: {p: 0.5, q: 0.1}
settings: {share: 0.6, runs: 256}  # p + q
grid: {levels: [4], moves: [2], particles: [32, 1024]}
search: {families: [circle], effort: 0.5}
quantity: ess_fraction_quantile
at_least: ess_fraction * p * maximum(0, 1 - sqrt(2 * log(1 / q) / (ess_fraction * particles)))**2
expect: holds
