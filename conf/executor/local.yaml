description: Worker processes on this machine
cluster: local
workers: 2
parameters: {timeout_min: 1440}
