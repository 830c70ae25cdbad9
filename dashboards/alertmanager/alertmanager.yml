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
      group_by: [alertname, system]
      group_wait: 4m
    - matchers: ['alertname=~"CableBad|CableNotActive"']
      group_by: [cable]
    - matchers: ['alertname=~"JobHung|OpenmpJobHung"']
      group_by: [job_id, pid]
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
    equal: [system]
  - source_matchers: ['condition=~"switch_lost|switch_missing"']
    target_matchers: ['alertname="CableBad"']
    equal: [system, board]
  - source_matchers: ['alertname="FabricUnmanaged"', 'condition="no_subnet_manager"']
    target_matchers: ['alertname="CableNotActive"']
  - source_matchers: ['alertname="JobHung"']
    target_matchers: ['alertname=~"OpenmpJobHung|OpenmpJobWasteful"']
    equal: [job_id]
