# Your site's addresses, which every alert's `runbook` and `dashboard` begin with.
groups:
  - name: hca-exporter-links
    rules:
      - record: hca_links
        expr: vector(1)
        labels:
          runbook: file:///usr/share/doc/hca-exporter/runbook.md # or a copy on your wiki
          grafana: http://localhost:3000 # with no slash at its end
