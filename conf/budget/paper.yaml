description: The committed figures and tables
seeds: 4
chains: 1
length: 1
