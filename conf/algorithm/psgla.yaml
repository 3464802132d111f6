label: PSGLA
description: A Langevin step on the smooth part, then the prox (Salim, Kovalev and Richtarik 2019)
drift: smooth
integrator: prox_after_noise
