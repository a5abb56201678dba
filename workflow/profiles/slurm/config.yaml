# The account and partitions are calolab's settings cluster.*; each job declares the rest.
executor: slurm
jobs: 200
local-cores: 2
retries: 2 # each asks for more memory and time, and a training resumes from its checkpoint
keep-going: true
latency-wait: 60
