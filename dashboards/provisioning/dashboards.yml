# For /etc/grafana/provisioning/dashboards/. `path` is where the four JSON files are.
apiVersion: 1
providers:
  - name: hca-exporter
    folder: HCA
    type: file
    options:
      path: /usr/share/hca-exporter/dashboards/grafana
