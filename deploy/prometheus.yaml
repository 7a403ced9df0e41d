global:
  scrape_interval: 15s

scrape_configs:
  - job_name: sixhop
    static_configs:
      - targets: ["sixhop:9606"]
