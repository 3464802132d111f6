kind: diabetes
description: Posterior intervals of the Bayesian lasso beside the Gibbs reference
targets: [diabetes_lasso]
algorithms: [mala, ula, tamed_sgula, tsula_adaptive]
step_size: 0.0003
ensemble: {chains: 64, burn_in: 1.5, spacing: 0.15, draws: 128}  # times are k h
