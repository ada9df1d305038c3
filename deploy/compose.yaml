name: fourfold
services:
  fourfold:
    build: ..
    ports:
      - 127.0.0.1:8080:8080
    environment:
      # Taken from your shell, if set there.
      - FOURFOLD_API_KEY
      - FOURFOLD_CORS_ORIGINS
      - FOURFOLD_ROOT_PATH
    # What one worker needs at the default limits.
    mem_limit: 2g
    read_only: true
    # Holds the fork server's socket and the workers' metrics. Uploads stay in memory.
    volumes:
      - /tmp
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s
    restart: unless-stopped
