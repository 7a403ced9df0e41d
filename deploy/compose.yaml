# docker compose up -d                                    the server, on 127.0.0.1:6606
# docker compose exec sixhop cat /var/lib/sixhop/api-key  its admin key
# docker compose --profile monitoring up -d               and Grafana, on 127.0.0.1:3000
#
# Put changes in compose.override.yaml. See docs/operations.md.

x-defaults: &defaults
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

services:
  sixhop:
    <<: *defaults
    build: ..
    environment:
      SIXHOP_METRICS_LISTEN: 0.0.0.0:9606 # Metrics need no key, so this port is not published.
    ports: ["127.0.0.1:6606:6606"]
    volumes: ["data:/var/lib/sixhop"]
    read_only: true
    tmpfs: [/tmp]
    # A stop saves the graphs. A kill before that loses no write, but slows the next start.
    stop_grace_period: 2m

  # It has no login, so it is not published.
  prometheus:
    <<: *defaults
    profiles: [monitoring]
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - prometheus:/prometheus

  grafana:
    <<: *defaults
    profiles: [monitoring]
    image: grafana/grafana:12.1.0
    entrypoint: [sh, /etc/sixhop/start.sh, /run.sh]
    environment:
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/sixhop/dashboards/sixhop.json
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana:/etc/sixhop:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - grafana:/var/lib/grafana

volumes:
  data:
  prometheus:
  grafana:
