# The exporter judges its conditions, with thresholds that are its flags, and these rules pass them
# on unless they are acknowledged. `hca_links` comes from links.yml. docs/alerts.md is the manual.
groups:
  # Keep these in one group: each rule reads those above it, and records only what has a fault. A
  # host's port has instance, device and port, and a port in the fabric has instance, system, board,
  # chip and port, so a match on all six labels fits either. A system's name may repeat in another `cluster`.
  - name: hca-exporter-cables
    rules:
      # A failed scrape ends all of a target's series. The rules that read this one keep their last
      # value meanwhile, or an alert would page anew, and release all that it inhibits.
      - record: instance:scrape:missed
        expr: up == 0 and max_over_time(up[2m]) == 1
      - record: any:condition:acknowledged
        expr: >-
          {__name__=~"(hca_port|hca_node|ibfabric.*)_condition_acknowledged"}
          or any:condition:acknowledged and on (job, instance) instance:scrape:missed
      - record: critical:condition:raised
        expr: >-
          ibfabric_finding_condition{condition=~"switch_missing|unreachable"} == 1
          or ibfabric_switch_condition{condition="switch_lost"} == 1
          or ibfabric_condition{condition=~"no_subnet_manager|two_masters"} == 1
          or hca_node_condition{condition="ports_missing"} == 1
          or critical:condition:raised and on (job, instance) instance:scrape:missed
      - record: port:cable_condition:raised
        expr: >-
          hca_port_condition{condition=~
          "down|flapping|link_errors|fec_errors|rate_degraded|not_active|bit_errors|module_alarm"} == 1
          or ibfabric_port_condition{condition!~"host_lost|counter_overflow"} == 1
          or ibfabric_finding_condition{condition=~"link_missing|link_degraded", port!=""} == 1
          or port:cable_condition:raised and on (job, instance) instance:scrape:missed

      # Their cables. What is dead has no _info series, so this rule and the next three also read
      # their own last value. Failing both, the name comes from the shard that reads the port, or
      # from an old exporter's peer. A cable that has no name, as on RoCE, is called after its port.
      - record: port:cable:info
        expr: |-
          topk by (instance, device, system, board, chip, port) (1,
            max by (cluster, instance, device, system, board, chip, port, cable) (
              last_over_time({__name__=~"(hca|ibfabric)_port_cable_info"}[10m])
              and on (instance, device, system, board, chip, port) port:cable_condition:raised
              or on (instance, device, system, board, chip, port) port:cable:info
                and on (instance, device, system, board, chip, port) port:cable_condition:raised
              or on (instance, device, system, board, chip, port) port:cable_condition:raised{device=""}
                * on (cluster, system, board, chip, port) group_left (cable)
                topk by (cluster, system, board, chip, port) (1, ibfabric_port_cable_info
                  and on (cluster, system, board, chip, port) port:cable_condition:raised)
              or on (instance, device, system, board, chip, port) label_join(
                hca_port_peer_info{peer_guid!=""} and on (instance, device, port) port:cable_condition:raised,
                "cable", "/", "peer_guid", "peer_port")
              or on (instance, device, system, board, chip, port) label_join(
                port:cable_condition:raised{device!=""}, "cable", "/", "instance", "device", "port")
              or on (instance, device, system, board, chip, port) label_join(
                port:cable_condition:raised{device=""}, "cable", "/", "system", "board", "chip", "port")))

      # All ends of those cables, whether they report the condition or not.
      - record: port:cable_end:info
        expr: |-
          max by (cluster, instance, device, system, board, chip, port, cable) (
            (last_over_time({__name__=~"(hca|ibfabric)_port_cable_info"}[10m])
              or port:cable:info or port:cable_end:info)
            and on (cable) port:cable:info)

      # The switch whose GUID is in the cable's name: as the fabric collector calls it, or else the host.
      - record: cable:switch:info
        expr: |-
          cable:switch:info and on (cable) port:cable:info
          or on (cable) topk by (cable) (1, max by (cable, cluster, system, board) (
            label_replace(label_replace(label_replace(port:cable:info, "peer_guid", "$1", "cable", "(.*)/.*")
              * on (peer_guid) group_left (cluster, peer_system, peer_board)
              topk by (peer_guid) (1, last_over_time(ibfabric_port_peer_info[10m]))
            or on (cable) port:cable:info
              * on (instance, device, port) group_left (peer_system, peer_board)
              topk by (instance, device, port) (1, last_over_time(hca_port_peer_info[10m])),
            "system", "$1", "peer_system", "(.*)"), "board", "$1", "peer_board", "(.*)")))

      - record: cable:module:info
        expr: |-
          max by (cable, vendor, part, serial) (
            last_over_time({__name__=~"(hca|ibfabric)_port_module_info"}[10m])
            * on (instance, device, system, board, chip, port) group_left (cable)
            topk by (instance, device, system, board, chip, port) (1, port:cable_end:info))
          or on (cable) (cable:module:info and on (cable) port:cable:info)

      # `fault` is the same for conditions that differ only by who reports them.
      - record: port:cable_condition:named
        expr: |-
          label_replace(label_replace(label_replace(
            port:cable_condition:raised
            * on (instance, device, system, board, chip, port) group_left (cable) port:cable:info,
            "fault", "$1", "condition", "(.*)"),
            "fault", "down", "condition", "link_lost|link_missing"),
            "fault", "rate_degraded", "condition", "link_degraded")

      # One acknowledgement is enough, on any daemon that reports the fault, or the loss of the
      # cable's host, adapter or switch.
      - record: switch:lost:acknowledged
        expr: any:condition:acknowledged{condition=~"switch_lost|switch_missing"}
      - record: cable:fault:acknowledged
        expr: |-
          max by (cable, fault) (
            port:cable_condition:named and on (instance, device, system, board, chip, port, condition)
              any:condition:acknowledged
            or label_replace(
              port:cable_end:info and on (cluster, system, chip)
                any:condition:acknowledged{condition="link_missing", port=""}
              or port:cable_end:info and on (cluster, system)
                any:condition:acknowledged{condition="link_missing", chip=""},
              "fault", "down", "", ""))
      - record: port:cable_condition:open
        expr: |-
          max without (fault) (port:cable_condition:named unless on (cable, fault) cable:fault:acknowledged)
          unless on (cable) (cable:switch:info and on (cluster, system, board) switch:lost:acknowledged
            or cable:switch:info and on (cluster, system) switch:lost:acknowledged{board=""})

      # When each was raised, with its subject and its evidence.
      - record: port:cable_condition:since
        expr: |-
          {__name__=~"(hca_port|ibfabric_port|ibfabric_finding)_condition_info"}
          * ignoring (severity, subject, evidence, cable) group_left (cable) (
            {__name__=~"(hca_port|ibfabric_port|ibfabric_finding)_condition_since_seconds"}
            * ignoring (cable) group_right () port:cable_condition:open)
          or port:cable_condition:since and on (job, instance) instance:scrape:missed

      # 2 is critical: a node has lost the link, or keeps losing it.
      - record: cable:fault:level
        expr: >-
          max by (cable) (2 * port:cable_condition:open{condition=~"down|flapping", device!=""}
          or port:cable_condition:open{condition!="not_active"})

      - alert: CableBad
        expr: cable:fault:level * on (cable) group_left (cluster, system, board) cable:switch:info
          or on (cable) cable:fault:level
        labels: {severity: '{{ if eq $value 2.0 }}critical{{ else }}warning{{ end }}'}
        annotations:
          summary: &both_ends >-
            {{ with printf "port:cable_condition:since{cable=%q}" $labels.cable | query | sortByLabel "device"
            }}{{ with first . }}{{ if .Labels.device }}{{ .Labels.instance }} {{ end }}{{ .Labels.subject }}{{ end
            }}{{ else }}{{ range printf `topk(1, port:cable:info{cable=%q, device!=""})` $labels.cable | query
            }}{{ .Labels.instance }} {{ .Labels.device }} port {{ .Labels.port }}{{ else }}cable {{ $labels.cable }}{{ end }}{{ end }}:{{
            range printf "count by (condition) (port:cable_condition:open{cable=%q})" $labels.cable
            | query | sortByLabel "condition" }} {{ .Labels.condition }}{{ end }}
          dashboard: &cable >-
            {{ range query "hca_links" }}{{ .Labels.grafana }}{{ end
            }}/d/hca-cable?var-cable={{ $labels.cable | urlquery }}
          evidence: >-
            {{ range $i, $each := printf "port:cable_condition:since{cable=%q}" $labels.cable | query
            | sortByLabel "condition" | sortByLabel "instance" }}{{ if $i }} {{ end
            }}[{{ .Labels.instance }}] {{ .Labels.condition }}: {{ .Labels.evidence }}.{{ end }}
          since: >-
            {{ range printf "min(port:cable_condition:since{cable=%q})" $labels.cable | query
            }}{{ .Value | humanizeTimestamp }}{{ end }}
          serial: >-
            {{ range $i, $each := printf "cable:module:info{cable=%q}" $labels.cable | query | sortByLabel "serial"
            }}{{ if $i }}, {{ end }}{{ .Labels.serial }} ({{ .Labels.vendor }} {{ .Labels.part }}){{ end }}
          jobs: >-
            {{ range $i, $each := printf `max by (job_id) (hca_device_queue_pairs{job_id!=""}
            and on (instance, device) port:cable_end:info{cable=%[1]q} or hca_job_info and on (instance)
            (port:cable_end:info{cable=%[1]q, device!=""} unless on (instance) hca_device_queue_pairs))`
            $labels.cable | query | sortByLabel "job_id" }}{{ if $i }}, {{ end }}{{ .Labels.job_id }}{{ end }}
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#cablebad'
      - alert: CableNotActive
        expr: >-
          max by (cable) (port:cable_condition:open{condition="not_active"})
          * on (cable) group_left (cluster) cable:switch:info
          or on (cable) max by (cable) (port:cable_condition:open{condition="not_active"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: *both_ends
          dashboard: *cable
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#cablenotactive'

      # One reporter's view of a cable. CableBad inhibits each, by its label `cable`.
      - alert: HcaPortDown
        expr: port:cable_condition:open{condition="down", device!=""}
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}: the link is down"
          other_end: &other_end >-
            {{ range printf "hca_port_peer_info{instance=%q,device=%q,port=%q}"
            $labels.instance $labels.device $labels.port | query }}{{ .Labels.peer_system }}
            {{ with .Labels.peer_board }}{{ . }}/{{ end }}{{ .Labels.peer_chip }}
            port {{ .Labels.peer_port }}{{ end }}
          dashboard: &node >-
            {{ range query "hca_links" }}{{ .Labels.grafana }}{{ end
            }}/d/hca-node?var-instance={{ $labels.instance | urlquery }}
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcaportdown'
      - alert: HcaPortFlapping
        expr: port:cable_condition:open{condition="flapping", device!=""}
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link keeps going down and coming back"
          other_end: *other_end
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcaportflapping'
      - alert: HcaLinkErrors
        expr: port:cable_condition:open{condition=~"link_errors|fec_errors|bit_errors", device!=""}
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link is damaging data ({{ $labels.condition }})"
          other_end: *other_end
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcalinkerrors'
      - alert: HcaLinkDegraded
        expr: port:cable_condition:open{condition="rate_degraded", device!=""}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the link is narrower or slower than it should be"
          other_end: *other_end
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcalinkdegraded'
      # The node accounts for its own acknowledgements. This leaves it out if the fabric collector's
      # cover as many ports as it lacks, and gives it the label of a cable that is down.
      - alert: HcaPortsMissing
        expr: |-
          (critical:condition:raised{condition="ports_missing"} unless any:condition:acknowledged
            unless on (instance)
              count by (instance) (port:cable_condition:raised{condition="down"}
                unless ignoring (cable) port:cable_condition:open unless any:condition:acknowledged)
              >= sum by (instance) (hca_ports_expected - hca_ports_active > 0))
          * on (instance) group_left (cable) topk by (instance) (1,
            2 * port:cable_condition:open{condition="down"} or max by (instance) (critical:condition:raised))
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }}: an expected port is absent or not active"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcaportsmissing'
      - alert: FabricPortErrors
        expr: >-
          max without (instance, condition) (
          port:cable_condition:open{condition=~"link_errors|fec_errors|bit_errors|flapping", device=""})
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.system }} {{ $labels.board }} {{ $labels.chip }} port {{ $labels.port }}:
            the link is damaging data, or keeps going down"
          dashboard: &fabric >-
            {{ range query "hca_links" }}{{ .Labels.grafana }}{{ end
            }}/d/hca-fabric
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabricporterrors'
      - record: finding:link_wrong:open
        expr: >-
          max without (instance) (
          ibfabric_finding_condition{condition=~"link_missing|miscabled|link_degraded"} == 1
          unless ignoring (instance) ibfabric_finding_condition_acknowledged)
      # A finding names a port, an adapter or a whole host. A cable in the wrong port is not a bad one.
      - record: finding:link_wrong:named
        expr: |-
          finding:link_wrong:open{condition!="miscabled"}
          * on (cluster, system, board, chip, port) group_left (cable)
          topk by (cluster, system, board, chip, port) (1, port:cable_end:info{device=""}
            or max by (cluster, system, board, chip, cable) (port:cable_end:info{device=""})
            or max by (cluster, system, cable) (port:cable_end:info{device=""}))
          or ignoring (cable) finding:link_wrong:open
      - alert: FabricLinkWrong
        expr: |-
          finding:link_wrong:named unless on (cable, condition) (
            label_replace(cable:fault:acknowledged{fault="down"}, "condition", "link_missing", "", "")
            or label_replace(cable:fault:acknowledged{fault="rate_degraded"}, "condition", "link_degraded", "", ""))
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: &finding >-
            {{ with printf "ibfabric_finding_info{cluster=%q,kind=%q,system=%q,board=%q,chip=%q,port=%q}"
            $labels.cluster $labels.kind $labels.system $labels.board $labels.chip $labels.port | query
            }}{{ . | first | label "message" }}{{ else }}{{ $labels.system }}: {{ $labels.kind }}{{ end }}
          dashboard: *fabric
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabriclinkwrong'

      - alert: FabricSwitchLost
        expr: >-
          max without (instance) (critical:condition:raised{condition=~"switch_missing|unreachable"}
          unless ignoring (instance) any:condition:acknowledged)
          unless on (cluster, system, board, chip) switch:lost:acknowledged
        labels: {severity: critical}
        annotations:
          summary: *finding
          dashboard: *fabric
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabricswitchlost'
      - alert: FabricSwitchDown
        expr: >-
          max without (instance) (critical:condition:raised{condition="switch_lost"})
          unless on (cluster, system, board, chip) switch:lost:acknowledged
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.system }} {{ $labels.board }} {{ $labels.chip }}: all of its links are down"
          dashboard: *fabric
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabricswitchdown'
      - alert: FabricUnmanaged
        expr: critical:condition:raised{condition=~"no_subnet_manager|two_masters"} unless any:condition:acknowledged
        labels: {severity: critical}
        annotations:
          summary: the fabric of {{ $labels.instance }} does not have one master ({{ $labels.condition }})
          dashboard: *fabric
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabricunmanaged'

  - name: hca-exporter-ports
    rules:
      - alert: HcaAdapterLost
        expr: hca_node_condition{condition="adapter_lost"} == 1 unless hca_node_condition_acknowledged
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: an adapter has not come back from the last boot"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcaadapterlost'
      - alert: HcaPcieDegraded
        expr: hca_port_condition{condition="pcie_degraded"} == 1 unless hca_port_condition_acknowledged
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the PCIe link is narrower or slower than it should be"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcapciedegraded'
      - alert: HcaBondDegraded
        expr: hca_port_condition{condition="bond_degraded"} == 1 unless hca_port_condition_acknowledged
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a member of the bond is down, unused or bouncing"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcabonddegraded'
      - alert: HcaNoRoceAddress
        expr: hca_port_condition{condition="no_roce_address"} == 1 unless hca_port_condition_acknowledged
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the port has no address that RoCE can use"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcanoroceaddress'
      - alert: HcaPcieErrors
        expr: hca_port_condition{condition="pcie_errors"} == 1 unless hca_port_condition_acknowledged
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a PCIe link to the adapter has errors"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcapcieerrors'
      - alert: HcaFirmwareFault
        expr: hca_port_condition{condition="firmware_fault"} == 1 unless hca_port_condition_acknowledged
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the adapter's firmware has reported a fault"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcafirmwarefault'
      - alert: HcaFirmwareMismatch
        expr: hca_port_condition{condition="firmware_mismatch"} == 1 unless hca_port_condition_acknowledged
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the firmware is not the expected version"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcafirmwaremismatch'
      - alert: HcaPauseStorm
        expr: hca_port_condition{condition="pause_storm"} == 1 unless hca_port_condition_acknowledged
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            flow control keeps the link paused"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcapausestorm'
      # When the collector is down all rows go stale, and no adapter is to blame.
      - alert: HcaAdapterSilent
        expr: >-
          hca_port_condition{condition="stale"} == 1 unless hca_port_condition_acknowledged
          unless on (job, instance) hca_exporter_collector_up{collector="hca"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            the adapter has stopped answering"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcaadaptersilent'
      - alert: HcaCounterStuck
        expr: hca_port_condition{condition="counter_overflow"} == 1 unless hca_port_condition_acknowledged
        for: 15m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a counter is stuck at its maximum"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcacounterstuck'
      - alert: HcaRetriesExceeded
        expr: hca_port_condition{condition="retries_exceeded"} == 1 unless hca_port_condition_acknowledged
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.device }}/{{ $labels.port }}:
            a connection gave up on its peer"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcaretriesexceeded'

  - name: hca-exporter-jobs
    rules:
      # Not if a node of the job is not known to hang, or another of its commands advances.
      - alert: JobHung
        expr: |-
          count by (cluster, job, job_id) (max by (cluster, job, job_id, instance) (
            omp_condition{job_id!="", condition=~"deadlocked|stalled|no_progress"} == 1))
          unless on (cluster, job, job_id) (
            (hca_job_info or omp_processes > 0) unless on (job, job_id, instance)
              omp_condition{condition=~"deadlocked|stalled|no_progress"} == 1
            or changes(omp_last_progress_timestamp_seconds[2m]) > 0
            or omp_condition_acknowledged{condition=~"deadlocked|stalled|no_progress"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "job {{ $labels.job_id }}: none of its nodes makes progress ({{ $value }} hang)"
          dashboard: &job >-
            {{ range query "hca_links" }}{{ .Labels.grafana }}{{ end
            }}/d/hca-jobs?var-job_id={{ $labels.job_id | urlquery }}
          evidence: >-
            {{ range $i, $each := printf `topk(10, omp_condition_info{cluster=%q, job=%q, job_id=%q,
            condition=~"deadlocked|stalled|no_progress"})` $labels.cluster $labels.job $labels.job_id
            | query | sortByLabel "instance"
            }}{{ if $i }} {{ end }}[{{ .Labels.instance }}] {{ .Labels.condition }}: {{ .Labels.evidence }}.{{ end }}
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#jobhung'
      # A batch job's ranks with no_progress may be waiting for another node that is at work.
      - alert: OpenmpJobHung
        expr: >-
          (omp_condition{condition=~"deadlocked|stalled"} == 1
          or omp_condition{condition="no_progress", job_id=""} == 1) unless omp_condition_acknowledged
          unless on (cluster, job, job_id)
          omp_condition_acknowledged{job_id!="", condition=~"deadlocked|stalled|no_progress"}
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.command }} ({{ or $labels.job_id $labels.pid }}):
            the job hangs ({{ $labels.condition }})"
          dashboard: &jobs >-
            {{ range query "hca_links" }}{{ .Labels.grafana }}{{ end
            }}/d/hca-jobs?var-instance={{ $labels.instance | urlquery }}
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#openmpjobhung'
      - alert: OpenmpJobWasteful
        expr: >-
          omp_condition{condition!~"deadlocked|stalled|no_progress"} == 1 unless omp_condition_acknowledged
        for: 30m
        labels: {severity: info}
        annotations:
          summary: "{{ $labels.instance }} {{ $labels.command }} ({{ or $labels.job_id $labels.pid }}):
            the job wastes CPUs ({{ $labels.condition }})"
          dashboard: *jobs
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#openmpjobwasteful'

  - name: hca-exporter-fabric
    rules:
      - alert: FabricSwitchCooling
        expr: >-
          max by (job, system, board) (ibfabric_switch_fan_fault == 1
          or ibfabric_switch_temperature_celsius >= (ibfabric_switch_temperature_limit_celsius > 0))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.system }} {{ $labels.board }}: a fan has failed, or a chip is too hot"
          dashboard: *fabric
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabricswitchcooling'
      - alert: FabricNotChecked
        expr: >-
          ibfabric_condition{condition=~"discovery_failed|plan_broken"} == 1
          unless ibfabric_condition_acknowledged
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: the fabric is not checked as asked ({{ $labels.condition }})"
          dashboard: *fabric
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#fabricnotchecked'

  - name: hca-exporter-itself
    rules:
      - alert: HcaExporterDown
        expr: up{job="hca"} == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}: the exporter does not answer"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcaexporterdown'
      - alert: HcaCollectorDown
        expr: (hca_exporter_collector_up == 0 or increase(hca_exporter_collector_restarts_total[15m]) > 3)
          unless ignoring (condition) hca_exporter_condition_acknowledged
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }}:
            the {{ $labels.collector }} collector is down or keeps restarting"
          dashboard: *node
          runbook: '{{ range query "hca_links" }}{{ .Labels.runbook }}{{ else }}runbook.md{{ end }}#hcacollectordown'
