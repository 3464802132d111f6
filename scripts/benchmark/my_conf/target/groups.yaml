description: A hierarchical model with named variables, and as many groups as one likes
params: {groups: 8}
variables: {mu: {}, tau: {lower: 0}, z: {shape: groups}}
smooth: (mu**2 + tau**2 + sum(z**2) + sum((mu + tau * z - linspace(-2, 2, groups))**2)) / 2
