budget: paper  # smoke, paper or large: see conf/budget/
studies:  # every file in conf/study/
  - densities
  - stability
  - bias
  - diabetes
  - dimension
