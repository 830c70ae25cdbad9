# The exporter judges its conditions, with thresholds that are its flags; most of these pass them on.
# `runbook` is the alert's entry in the documentation, and `dashboard` a path in Grafana.
groups:
  - name: hca-exporter-ports
    rules:
      - alert: HcaPortsMissing
        expr: hca_node_condition{condition="ports_missing"} == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: an expected port is absent or not active"
          runbook: runbook.md#hcaportsmissing
          dashboard: &node /d/hca-node?var-instance={{ $labels.instance | urlquery }}

      - alert: HcaAdapterLost
        expr: hca_node_condition{condition="adapter_lost"} == 1
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: an adapter has not come back from the last boot"
          runbook: runbook.md#hcaadapterlost
          dashboard: *node

      - alert: HcaPortDown
        expr: hca_port_condition{condition="down"} == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link is down
          runbook: runbook.md#hcaportdown
          dashboard: *node
          other_end: &other_end >-
            {{ range printf "hca_port_peer_info{instance=%q,device=%q,port=%q}"
            $labels.instance $labels.device $labels.port | query }}{{ .Labels.peer_system }}
            {{ with .Labels.peer_board }}{{ . }}/{{ end }}{{ .Labels.peer_chip }}
            port {{ .Labels.peer_port }}{{ end }}

      - alert: HcaPortFlapping
        expr: hca_port_condition{condition="flapping"} == 1
        labels: {severity: critical}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link keeps going down and coming back
          runbook: runbook.md#hcaportflapping
          dashboard: *node
          other_end: *other_end

      - alert: HcaLinkErrors
        expr: hca_port_condition{condition=~"link_errors|fec_errors"} == 1
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link is damaging data ({{ $labels.condition }})
          runbook: runbook.md#hcalinkerrors
          dashboard: *node
          other_end: *other_end

      - alert: HcaLinkDegraded
        expr: hca_port_condition{condition="rate_degraded"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link is narrower or slower than it should be
          runbook: runbook.md#hcalinkdegraded
          dashboard: *node
          other_end: *other_end

      - alert: HcaPcieDegraded
        expr: hca_port_condition{condition="pcie_degraded"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the PCIe link is narrower or slower than it should be
          runbook: runbook.md#hcapciedegraded
          dashboard: *node

      - alert: HcaPortNotActive
        expr: hca_port_condition{condition="not_active"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link is up, but the port is not active
          runbook: runbook.md#hcaportnotactive
          dashboard: *node

      - alert: HcaBondDegraded
        expr: hca_port_condition{condition="bond_degraded"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a member of the bond is down, unused or bouncing
          runbook: runbook.md#hcabonddegraded
          dashboard: *node

      - alert: HcaNoRoceAddress
        expr: hca_port_condition{condition="no_roce_address"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the port has no address that RoCE can use
          runbook: runbook.md#hcanoroceaddress
          dashboard: *node

      - alert: HcaPcieErrors
        expr: hca_port_condition{condition="pcie_errors"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a PCIe link to the adapter has errors
          runbook: runbook.md#hcapcieerrors
          dashboard: *node

      - alert: HcaFirmwareFault
        expr: hca_port_condition{condition="firmware_fault"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the adapter's firmware has reported a fault
          runbook: runbook.md#hcafirmwarefault
          dashboard: *node

      - alert: HcaFirmwareMismatch
        expr: hca_port_condition{condition="firmware_mismatch"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the firmware is not the expected version
          runbook: runbook.md#hcafirmwaremismatch
          dashboard: *node

      - alert: HcaPauseStorm
        expr: hca_port_condition{condition="pause_storm"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            flow control keeps the link paused
          runbook: runbook.md#hcapausestorm
          dashboard: *node

      - alert: HcaAdapterSilent
        # When the collector is down all rows go stale, and no adapter is to blame.
        expr: >-
          hca_port_condition{condition="stale"} == 1
          unless on (job, instance) hca_exporter_collector_up{collector="hca"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the adapter has stopped answering
          runbook: runbook.md#hcaadaptersilent
          dashboard: *node

      - alert: HcaCounterStuck
        expr: hca_port_condition{condition="counter_overflow"} == 1
        for: 15m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a counter is stuck at its maximum
          runbook: runbook.md#hcacounterstuck
          dashboard: *node

      - alert: HcaRetriesExceeded
        expr: hca_port_condition{condition="retries_exceeded"} == 1
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a connection gave up on its peer
          runbook: runbook.md#hcaretriesexceeded
          dashboard: *node

  - name: hca-exporter-jobs
    rules:
      - alert: OpenmpJobHung
        expr: omp_condition{condition=~"deadlocked|stalled|no_progress"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.command }} ({{ or $labels.job_id $labels.pid }}):
            the job hangs ({{ $labels.condition }})
          runbook: runbook.md#openmpjobhung
          dashboard: &jobs /d/hca-jobs?var-instance={{ $labels.instance | urlquery }}

      - alert: OpenmpJobWasteful
        expr: omp_condition{condition!~"deadlocked|stalled|no_progress"} == 1
        for: 30m
        labels: {severity: info}
        annotations:
          summary: >-
            {{ $labels.instance }} {{ $labels.command }} ({{ or $labels.job_id $labels.pid }}):
            the job wastes CPUs ({{ $labels.condition }})
          runbook: runbook.md#openmpjobwasteful
          dashboard: *jobs

  - name: hca-exporter-fabric
    rules:
      - alert: FabricSwitchLost
        expr: >-
          max without (instance) (
          ibfabric_finding_condition{condition=~"switch_missing|unreachable"} == 1)
        labels: {severity: critical}
        annotations:
          summary: &finding >-
            {{ with printf "ibfabric_finding_info{kind=%q,system=%q,board=%q,chip=%q,port=%q}"
            $labels.kind $labels.system $labels.board $labels.chip $labels.port | query
            }}{{ . | first | label "message" }}{{ else }}{{ $labels.system }}: {{ $labels.kind }}{{ end }}
          runbook: runbook.md#fabricswitchlost
          dashboard: &fabric /d/hca-fabric

      - alert: FabricLinkWrong
        expr: >-
          max without (instance) (
          ibfabric_finding_condition{condition=~"link_missing|miscabled|link_degraded"} == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *finding
          runbook: runbook.md#fabriclinkwrong
          dashboard: *fabric

      # The exporter's limits for its own ports. A kind's series starts with its first error.
      - alert: FabricPortErrors
        expr: >-
          max without (instance, error, class) (
            increase(ibfabric_port_errors_total{error="symbol"}[1h]) > 120
            or increase(ibfabric_port_errors_total{class="physical",
              error!~"symbol|link_downed|receive_remote_physical"}[1h]) > 10
            or increase(ibfabric_port_fec_uncorrectable_blocks_total[1h]) > 10
            or (ibfabric_port_errors_total{error="symbol"} > 120
              or ibfabric_port_errors_total{class="physical",
                error!~"symbol|link_downed|receive_remote_physical"} > 10)
              and ignoring (error, class) ibfabric_port_all_errors_total offset 1h
              unless ibfabric_port_errors_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.system }} {{ $labels.board }} {{ $labels.chip }} port {{ $labels.port }}:
            the link is damaging data
          runbook: runbook.md#fabricporterrors
          dashboard: *fabric

      - alert: FabricCableBad
        expr: >-
          max without (instance) (
          ibfabric_port_condition{condition!~"host_lost|counter_overflow"} == 1)
        labels: {severity: warning}
        annotations:
          summary: >-
            the cable in {{ $labels.system }} {{ $labels.board }} {{ $labels.chip }} port
            {{ $labels.port }}: {{ $labels.condition }}
          runbook: runbook.md#fabriccablebad
          dashboard: *fabric

      - alert: FabricSwitchDown
        expr: max without (instance) (ibfabric_switch_condition{condition="switch_lost"} == 1)
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.system }} {{ $labels.board }} {{ $labels.chip }}: all of its links are down
          runbook: runbook.md#fabricswitchdown
          dashboard: *fabric

      - alert: FabricUnmanaged
        expr: ibfabric_condition{condition=~"no_subnet_manager|two_masters"} == 1
        labels: {severity: critical}
        annotations:
          summary: >-
            the fabric of {{ $labels.instance }} does not have one master ({{ $labels.condition }})
          runbook: runbook.md#fabricunmanaged
          dashboard: *fabric

      - alert: FabricNotChecked
        expr: ibfabric_condition{condition=~"discovery_failed|plan_broken"} == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }}:
            the fabric is not checked as asked ({{ $labels.condition }})
          runbook: runbook.md#fabricnotchecked
          dashboard: *fabric

  - name: hca-exporter-itself
    rules:
      - alert: HcaExporterDown
        expr: up{job="hca"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: the exporter does not answer"
          runbook: runbook.md#hcaexporterdown
          dashboard: *node

      - alert: HcaCollectorDown
        expr: >-
          hca_exporter_collector_up == 0
          or increase(hca_exporter_collector_restarts_total[15m]) > 3
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.instance }}:
            the {{ $labels.collector }} collector is down or keeps restarting
          runbook: runbook.md#hcacollectordown
          dashboard: *node
