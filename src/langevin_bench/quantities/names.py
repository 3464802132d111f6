"""The names that any claim's formulas may use. A quantity adds variables of its own."""

AXES = {
    "h": "The step size",
    "k": "The iteration; inf is stationarity",
    "d, dim": "The dimension",
    "smoothing": "The Moreau parameter, from the grid or the algorithm",
}

CONSTANTS = {
    "m": "U is m-strongly convex; 0 if it is only convex",
    "L": "The gradient of all of U is L-Lipschitz",
    "M": "The mean over i of sup d2U/dx_i2",
    "tau": "The sup of the Hessian's trace",
    "G": "The penalty is G-Lipschitz",
    "semi_convexity": "U + semi_convexity |x|^2 / 2 is convex",
    "convex_at_infinity": "1 if U is strongly convex between points that are far apart",
    "log_sobolev": "A log-Sobolev constant; m unless declared",
    "dissipativity_a": "a in <g, x> >= a |x|^2 - b",
    "dissipativity_b": "b in <g, x> >= a |x|^2 - b",
    "growth_c": "c in |g| <= c (1 + |x|^p)",
    "growth_p": "p in |g| <= c (1 + |x|^p)",
    "smoothness": "The number of continuous derivatives of U; inf if it is analytic",
    "log_z": "The log of the integral of exp(-U)",
}
