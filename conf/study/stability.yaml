kind: stability
description: The share of diverged and stuck chains over step size and start
targets: [double_well, {name: double_well, dim: 100, label: Double well}]
algorithms: all
step_sizes: [0.001, 0.01, 0.03, 0.1, 0.3, 1]
starts: [0, 10, 100, 1000]  # of the first coordinate
chains: 8                   # for each start and seed
steps: 1000
