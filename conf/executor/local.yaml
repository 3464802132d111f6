description: Jobs on this machine, each with a fixed share of the cells and its own GPU if there are several
cluster: local
workers: 2
parameters: {timeout_min: 1440}
