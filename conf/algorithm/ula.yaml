label: ULA
description: Unadjusted Langevin; at a kink it takes a subgradient
drift: subgradient
