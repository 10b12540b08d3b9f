# One stream from a sound card: docker compose -f deploy/compose.yaml up --detach
services:
  hydrotone:
    build:
      context: ..
      dockerfile: deploy/Containerfile
    command: [run, --config, /etc/hydrotone.toml]
    restart: unless-stopped
    init: true
    stop_grace_period: 20s
    # On the host's network, the default addresses stay open to this machine alone.
    network_mode: host
    # The folder and a rule for ALSA's devices, not a fixed list, so that a card can be plugged in again.
    device_cgroup_rules: ["c 116:* rw"]
    group_add: [audio]
    volumes:
      - /dev/snd:/dev/snd
      - ./examples/sound-card.toml:/etc/hydrotone.toml:ro
      - data:/data
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:9570/health')"]
      interval: 30s
      start_period: 10m
    logging:
      driver: local

volumes:
  data:
