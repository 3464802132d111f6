kind: imaging
description: MYULA, SK-ROCK and the subgradient sampler at equal cost on total-variation deblurring
targets: [deblurring]
algorithms: [myula, {name: skrock, stages: 15, label: SK-ROCK}, {name: ula, label: Subgradient}]
side: 64
calls: 60000
check_side: 8
check_chains: 4
check_draws: 4096
