name: slurm
cluster: slurm # or local: the same jobs as processes on this machine
shards: 4 # jobs that share the encoding
at_once: 16
partition: null
account: null
minutes: 240
cpus: 4
gpus: 0
memory_gb: 16
