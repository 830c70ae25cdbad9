# An example. The alert HcaExporterDown expects the job to be called hca.
global:
  scrape_interval: 30s # no longer than the exporter's --rate.window, or peaks are missed
  evaluation_interval: 30s

rule_files:
  - links.yml
  - recording.yml
  - alerts.yml
  - drift.yml

scrape_configs:
  - job_name: hca
    static_configs:
      - targets: [node001:19315, node002:19315]
    relabel_configs:
      # Name each node as the batch system does, without the port.
      - source_labels: [__address__]
        regex: (.+):\d+
        target_label: instance

alerting:
  alertmanagers:
    - static_configs:
        - targets: [localhost:9093]
