label: Taming by 1 + |g| gives sd 0.83
topic: Folklore on taming
statement: On the double well, from x = 3 at h = 0.2, taming by 1 + |g| gives a standard deviation of 0.83
source: Folklore
algorithms: [tsula_smooth]
targets: [double_well]
start: 3
grid:
  h: [0.2]
  k: [1000]
quantity: sd
equals: {value: 0.83, within: 0.05}
expect: violated
search: false
