defaults: [regression, _self_]
label: Stack loss
description: Median regression with an l1 prior on the stack-loss data; the likelihood has kinks too
data: stack_loss
response: stack_loss
likelihood: quantile
quantile: 0.5
penalty: {weight: 1.0}
