budget: paper  # smoke, paper or large: see conf/budget/
executor: pool  # or in_process, local or slurm: see conf/executor/. No stage depends on it.
studies:  # any of the files in conf/study/
  - densities
  - stability
  - bias
  - integrators
  - diabetes
  - dimension
  - convergence
  - claims
  - sharpness
  - moreau
  - active_trace
  - sparse
  - imaging
  - leaderboard
  - ess_bounds
  - annealing
  - evidence
