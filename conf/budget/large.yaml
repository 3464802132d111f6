description: About 30 times the sampling of the paper budget, for narrower intervals
seeds: 16
chains: 4
length: 2
