description: A Slurm job array; the output folder must be on a file system that the nodes share
cluster: slurm
workers: 16
parameters:  # any that submitit takes, such as slurm_partition or slurm_account
  timeout_min: 120
  cpus_per_task: 1
