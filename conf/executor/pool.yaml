description: Two processes that take the cells one at a time, which suits any work of over ten seconds
cluster: null
processes: true
workers: 2
