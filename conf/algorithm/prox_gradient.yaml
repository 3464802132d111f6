label: Proximal gradient
description: A proximal gradient step, then the noise
drift: smooth
integrator: prox_before_noise
