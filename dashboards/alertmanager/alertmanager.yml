# One fault, one page. Give the receivers your addresses, or take `routes` and `inhibit_rules` into
# the configuration that you have. docs/alerts.md is the manual.
receivers:
  - name: page
  - name: ticket
  - name: nobody

route:
  receiver: ticket
  group_by: [alertname] # the same fault on many nodes is one message
  group_wait: 30s
  group_interval: 5m
  repeat_interval: 12h
  routes:
    - matchers: ['severity="info"']
      receiver: nobody
    # A host sees its link go within seconds, and the fabric collector needs up to three of its
    # intervals to say that the switch is dead. This waits for that, and one scrape more. Without a
    # fabric collector, the cables of one switch still come as one message.
    - matchers: ['alertname="CableBad"', 'severity="critical"']
      receiver: page
      group_by: [alertname, cluster, system]
      group_wait: 4m
    # Two fabric collectors may be scraped 30 s apart. This waits for the second one's report.
    - matchers: ['alertname=~"FabricSwitchDown|FabricUnmanaged"']
      receiver: page
      group_wait: 1m
    - matchers: ['alertname=~"CableBad|CableNotActive"']
      group_by: [cable]
    - matchers: ['alertname=~"JobHung|OpenmpJobHung"']
      group_by: [cluster, job, job_id, pid]
    - matchers: ['severity="critical"']
      receiver: page

inhibit_rules:
  # What each host and the fabric collector say of a bad cable.
  - source_matchers: ['alertname="CableBad"']
    target_matchers: ['alertname!="CableBad"']
    equal: [cable]
  # The cables of a dead switch, and of a dead board.
  - source_matchers: ['condition=~"switch_lost|switch_missing"', 'board=""']
    target_matchers: ['alertname="CableBad"']
    equal: [cluster, system]
  - source_matchers: ['condition=~"switch_lost|switch_missing"']
    target_matchers: ['alertname="CableBad"']
    equal: [cluster, system, board]
  # The same switch, as a collector without the plan reports it.
  - source_matchers: ['alertname="FabricSwitchLost"', 'condition="switch_missing"']
    target_matchers: ['alertname="FabricSwitchDown"']
    equal: [cluster, system, board, chip]
  # An expected adapter that has not come back from a boot.
  - source_matchers: ['alertname="HcaPortsMissing"', 'cable=""']
    target_matchers: ['alertname="HcaAdapterLost"']
    equal: [instance]
  - source_matchers: ['alertname="FabricUnmanaged"', 'condition="no_subnet_manager"']
    target_matchers: ['alertname="CableNotActive"']
    equal: [cluster]
  - source_matchers: ['alertname="JobHung"']
    target_matchers: ['alertname=~"OpenmpJobHung|OpenmpJobWasteful"']
    equal: [cluster, job, job_id]
