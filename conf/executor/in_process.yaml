description: Two cells at a time in this process, so that one compiles while the other runs
cluster: null
workers: 2
