label: Proximal gradient under 2 / L_f
topic: Folklore on proximal samplers
statement: On the sparse regression, nine proximal gradient chains in ten survive 1,000 steps just under 2 / L_f
source: The stability limit of a gradient step
algorithms: [prox_gradient]
targets: [sparse_regression]
start: 0
grid: {h: [1.98 / L_f], k: [1000]}
settings: {chains: 128}
quantity: diverged_share
at_most: 0.1
expect: holds
