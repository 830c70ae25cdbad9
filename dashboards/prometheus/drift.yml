# Firmware and settings that differ from the fleet's, which no one node can judge. What is usual is
# what more than half have: of the adapters of one model, or of the ports of one name.
groups:
  - name: hca-exporter-drift
    rules:
      - record: model:hca_firmware:usual
        expr: >-
          count by (cluster, job, board_id, hca_type, firmware) (hca_device_info{firmware!=""})
          > on (cluster, job, board_id, hca_type) group_left ()
          count by (cluster, job, board_id, hca_type) (hca_device_info{firmware!=""}) / 2
      # An adapter whose firmware the daemon is told to expect is judged by that.
      - alert: HcaFirmwareDiffers
        expr: >-
          max by (cluster, job, instance, device, board_id, hca_type, firmware) (hca_device_info{firmware!=""})
          * on (cluster, job, board_id, hca_type) group_left (usual)
          label_replace(model:hca_firmware:usual, "usual", "$1", "firmware", "(.*)")
          unless on (cluster, job, board_id, hca_type, firmware) model:hca_firmware:usual
          unless on (cluster, job, instance, device) hca_port_condition{condition="firmware_mismatch"}
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}:
            firmware {{ $labels.firmware }}, where most adapters of this model have {{ $labels.usual }}
          dashboard: &node >-
            {{ range query "hca_links" }}{{ .Labels.grafana }}{{ end
            }}/d/hca-node?var-instance={{ $labels.instance | urlquery }}
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcafirmwarediffers'
      - record: port:hca_settings:info
        expr: >-
          max by (cluster, job, instance, device, port, settings) (label_replace(label_join(
          count_values by (cluster, job, instance, device, port) ("mtu", hca_port_mtu_bytes)
          * on (cluster, job, instance, device, port) group_left (pfc, trust, roce_version, gid_index) hca_port_roce_info,
          "settings", ";", "mtu", "pfc", "trust", "roce_version", "gid_index"),
          "settings", "mtu=$1 pfc=$2 trust=$3 roce_version=$4 gid_index=$5", "settings", "(.*);(.*);(.*);(.*);(.*)"))
      - record: device:hca_settings:usual
        expr: >-
          count by (cluster, job, device, port, settings) (port:hca_settings:info)
          > on (cluster, job, device, port) group_left () count by (cluster, job, device, port) (port:hca_settings:info) / 2
      - alert: HcaSettingsDiffer
        expr: >-
          port:hca_settings:info * on (cluster, job, device, port) group_left (usual)
          label_replace(device:hca_settings:usual, "usual", "$1", "settings", "(.*)")
          unless on (cluster, job, device, port, settings) device:hca_settings:usual
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            {{ $labels.settings }}, where most ports of this name have {{ $labels.usual }}
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcasettingsdiffer'
      - record: model:ibfabric_firmware:usual
        expr: >-
          count by (cluster, job, board_id, firmware) (max without (instance) (ibfabric_switch_firmware_info))
          > on (cluster, job, board_id) group_left ()
          count by (cluster, job, board_id) (max without (instance) (ibfabric_switch_firmware_info)) / 2
      - alert: FabricFirmwareDiffers
        expr: >-
          max by (cluster, job, system, board, chip, board_id, firmware) (ibfabric_switch_firmware_info)
          * on (cluster, job, board_id) group_left (usual)
          label_replace(model:ibfabric_firmware:usual, "usual", "$1", "firmware", "(.*)")
          unless on (cluster, job, board_id, firmware) model:ibfabric_firmware:usual
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.system }} {{ $labels.board }} {{ $labels.chip }}:
            firmware {{ $labels.firmware }}, where most switches of this model have {{ $labels.usual }}
          dashboard: '{{ range query "hca_links" }}{{ .Labels.grafana }}{{ end }}/d/hca-fabric'
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabricfirmwarediffers'
