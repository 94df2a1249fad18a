# prometheus --config.file examples/monitoring/prometheus.yml
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: mantlet
    # List every replica, and not their load balancer.
    static_configs:
      - targets: ["127.0.0.1:7411"]
    # If the server has a MANTLET_TOKEN:
    # authorization:
    #   credentials_file: /etc/prometheus/mantlet-token
