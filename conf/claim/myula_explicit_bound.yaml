label: MYULA, with constants
topic: Proximal
statement: MYULA's W2^2 + 2 h KL to the smoothed target contracts to a floor set by the active trace
source: Derived in docs/maths/active-trace.md, along the proof of Theorem 5.2 of Xin and Zhang, arXiv 2608.13467
algorithms: [myula]
requires: ["m > 0", "h <= 0.5 / L_f"]
search: {effort: 0.5}
quantity: phi
at_most: >-
  (1 - m * h)**k * phi_start
  + ((4 * G**2 / (1 - h * L_f) + 2 * tau_f + 2 * b_ref) * h + (d * h / smoothing)**2 / 2) / m
expect: holds
