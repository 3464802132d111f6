label: Bisection
description: A pilot run halves each step until its increments keep `share` of the ESS
pilot: bisection
share: 0.5
