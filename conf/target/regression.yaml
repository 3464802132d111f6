label: Regression
description: The posterior of a linear model of your own table; give `data`, `response` and `penalty.weight`
data: null
response: null
ignore: []
likelihood: gaussian
noise: null
quantile: null
penalty: {kind: l1, weight: null}
