defaults: [ula, _self_]
label: Leimkuhler-Matthews
description: Averages successive noises; order 2 for stationary averages
integrator: leimkuhler_matthews
