kind: densities
description: Histograms over the true density, and traces, on the two 1-D wells
targets: [double_well, double_well_l1]
algorithms: [ula, tamed_sgula, mala, tsula_smooth]
step_size: 0.05
ensemble: {chains: 1024, burn_in: 30, spacing: 2, draws: 32}  # times are k h
trace_steps: 300
trace_start: 6
