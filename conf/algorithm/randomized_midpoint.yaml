defaults: [ula, _self_]
label: Randomized midpoint
description: Takes the drift at a random time within the step; two gradients a step
integrator: randomized_midpoint
