label: MYULA, the least C
topic: Proximal
statement: The bound on MYULA, whose constant C is not given, holds for h L_f <= 1/2 with C = 8. The value reported is the least C that fits
source: Xin and Zhang, arXiv 2608.13467, Theorem 5.2; C = 8 is derived in docs/maths/active-trace.md
algorithms: [myula]
requires: ["m > 0", "h <= 0.5 / L_f"]
search: {effort: 0.5}
quantity: least_c
at_most: 8
expect: holds
