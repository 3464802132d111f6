label: SGLD
description: ULA on minibatches of a regression target's rows (Welling and Teh 2011)
integrator: minibatch
settings: {batch: 32}
