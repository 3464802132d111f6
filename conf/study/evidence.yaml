kind: evidence
description: log Z by annealing with its default settings, against the truth
targets: [double_well_l1, many_well, funnel, neal_unimodal, neal_bimodal, circle_wells, slow_circle, diabetes_lasso]
algorithms: [mala]
