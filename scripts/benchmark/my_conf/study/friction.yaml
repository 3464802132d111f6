description: A sweep over exact laws
kind: sweep
targets: [log_cosh]
algorithms: [obabo, aboba]
quantity: w2
grid: {h: [0.01, 0.04], algorithm.friction: [1, 2], k: [.inf]}
plot: {x: algorithm.friction, hue: algorithm, col: h}
