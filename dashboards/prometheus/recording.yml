# One series for each port, or for the fleet, so that the fleet's dashboard reads few.
groups:
  - name: hca-exporter-recording
    rules:
      # receive_remote_physical was damaged on an earlier hop, so it is not this cable's.
      - record: port:hca_physical_errors:rate5m
        expr: >-
          sum without (error, class)
          (rate(hca_port_errors_total{class="physical", error!="receive_remote_physical"}[5m]))
      - record: port:hca_fec_uncorrectable_blocks:rate5m
        expr: rate(hca_port_fec_uncorrectable_blocks_total[5m])
      - record: port:hca_transmit_wait_ticks:rate5m
        expr: rate(hca_port_transmit_wait_ticks_total[5m])
      # The busier direction.
      - record: port:hca_utilization:ratio5m
        expr: >-
          (rate(hca_port_transmit_bytes_total[5m]) > rate(hca_port_receive_bytes_total[5m])
          or rate(hca_port_receive_bytes_total[5m])) / (hca_port_link_rate_bytes_per_second > 0)
      - record: job:hca_transmit_bytes:rate5m
        expr: sum without (instance, device, port) (rate(hca_port_transmit_bytes_total[5m]))
      - record: job:hca_receive_bytes:rate5m
        expr: sum without (instance, device, port) (rate(hca_port_receive_bytes_total[5m]))
      - record: job_condition:hca_port_condition:sum
        expr: sum without (instance, device, port) (hca_port_condition)
