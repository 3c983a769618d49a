# docker compose -f docker/compose.yaml up -d              one daemon
# docker compose -f docker/compose.yaml up -d fleet-node   one that shares its results, and a broker
# Add -f docker/compose.nvidia.yaml for NVIDIA's GPUs.

name: hone

x-daemon: &daemon
  build:
    context: ..
    dockerfile: docker/Dockerfile
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  hone:
    <<: *daemon
    volumes:
      - state:/var/lib/hone
      # An application's container mounts this too, joins the group 10001, and sets
      # HONE_ADDRESS=unix:/run/hone/honed.sock.
      - socket:/run/hone

  fleet-node:
    <<: *daemon
    profiles: [fleet]
    environment:
      HONE_FLEET: nats://nats:4222
    volumes:
      - fleet-state:/var/lib/hone
      - fleet-socket:/run/hone
    depends_on: [nats]

  # It asks for no credentials, so its port is not published.
  nats:
    image: docker.io/library/nats:2
    profiles: [fleet]
    command: [--jetstream, --store_dir, /data]
    restart: unless-stopped
    volumes:
      - nats:/data

volumes:
  state:
  socket:
  fleet-state:
  fleet-socket:
  nats:
