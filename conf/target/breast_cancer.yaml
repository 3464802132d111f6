defaults: [regression, _self_]
label: Breast cancer
description: Logistic regression with an l1 prior on the Wisconsin breast-cancer data
data: breast_cancer
response: diagnosis
likelihood: logistic
penalty: {weight: 2.0}
reference: {stored: breast_cancer}
