# Gives compose.yaml's daemons the host's GPUs. Needs NVIDIA's container toolkit.

x-gpus: &gpus
  # NVIDIA's driver hides the processes of other PID namespaces, which Hone must give way to.
  pid: host
  deploy:
    resources:
      reservations:
        devices:
          - { driver: nvidia, count: all, capabilities: [gpu, compute, utility] }

services:
  hone: *gpus
  fleet-node: *gpus
