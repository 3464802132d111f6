defaults: [regression, _self_]
label: Diabetes lasso
description: The Bayesian lasso on the diabetes data, with the noise held fixed
data: diabetes
response: progression
noise: 0.7
penalty: {weight: 7.0}
