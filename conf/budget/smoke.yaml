description: Just enough to exercise every stage; its numbers mean little
seeds: 2
chains: 0.05
length: 0.1
grid_points: 2
