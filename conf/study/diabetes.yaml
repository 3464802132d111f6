kind: diabetes
description: Posterior intervals of the Bayesian lasso beside the Gibbs reference
targets: [diabetes_lasso]
algorithms: [mala, ula, tamed_sgula, myula]
step_size: 0.0003
ensemble: {chains: 64, burn_in: 0.6, spacing: 0.04, draws: 256}  # times are k h
