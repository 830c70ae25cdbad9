zabbix_export:
  version: '6.0'
  groups:
    - uuid: a1e1972338e24790bfe0c3088f2f32f2
      name: Templates/HPC
  templates:
    - uuid: e756740701094e5e8f2ba5f9b91f5f62
      template: hca-exporter by SNMP
      name: hca-exporter by SNMP
      description: |
        InfiniBand and RDMA ports, and every condition that hca-exporter raises for a port, a job
        or the fabric. The exporter judges; its flags hold the thresholds. Needs SNMPv2c or v3.
        Each item's description names its object in HCA-EXPORTER-MIB.
      groups:
        - name: Templates/HPC
      macros:
        - macro: '{$HCA.ROOT}'
          value: 1.3.6.1.4.1.8072.9999.9999.19315
          description: The exporter's --snmp.root-oid.
        - macro: '{$HCA.INTERVAL}'
          value: 1m
          description: Between polls. Keep it within --rate.window, or peaks are missed.
        - macro: '{$HCA.PORT_DISCOVERY}'
          value: 1h
          description: Between searches for new ports.
        - macro: '{$HCA.SILENCE}'
          value: 5m
          description: How long the exporter may give no answer.
        - macro: '{$HCA.SEVERITIES}'
          value: '^[23]$'
          description: The conditions that become problems. 1 is a notice, 2 a warning, 3 critical.
      items:
        - uuid: fbbd70c03dbf4f11a513f642a26551d7
          name: 'Worst condition'
          type: SNMP_AGENT
          snmp_oid: '{$HCA.ROOT}.1.1.5.20.0'
          key: 'hca.severity'
          delay: '{$HCA.INTERVAL}'
          description: hcaSummaryWorstSeverity
          valuemap: {name: Severity}
          triggers:
            - uuid: 7d422b58f0ac4857bbeaa89dfa8007ba
              expression: 'nodata(/hca-exporter by SNMP/hca.severity,{$HCA.SILENCE})=1'
              name: hca-exporter does not answer
              priority: AVERAGE
              description: The state of the node's ports is unknown. Read the exporter's log, and snmpd's.
          tags: [{tag: component, value: 'health'}]
        - uuid: ff4aab0fcee64e1a90f2946d39eb4689
          name: 'Raised conditions'
          type: SNMP_AGENT
          snmp_oid: '{$HCA.ROOT}.1.1.5.21.0'
          key: 'hca.conditions'
          delay: '{$HCA.INTERVAL}'
          description: hcaSummaryRaisedConditions
          tags: [{tag: component, value: 'health'}]
        - uuid: 6f8eab8a52ef4799a7b9684a18c10028
          name: 'Exporter version'
          type: SNMP_AGENT
          snmp_oid: '{$HCA.ROOT}.1.1.1.20.0'
          key: 'hca.version'
          delay: '{$HCA.INTERVAL}'
          description: hcaExporterVersion
          value_type: CHAR
          trends: '0'
          preprocessing:
            - {type: DISCARD_UNCHANGED_HEARTBEAT, parameters: ['1h']}
          tags: [{tag: component, value: 'exporter'}]
      discovery_rules:
        - uuid: 3285a353dfc0495081548ee46f67792a
          name: Conditions
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#COLLECTOR},{$HCA.ROOT}.1.1.4.1.11,{#CONDITION},{$HCA.ROOT}.1.1.4.1.12,{#SUBJECT},{$HCA.ROOT}.1.1.4.1.13,{#SEVERITY},{$HCA.ROOT}.1.1.4.1.20,{#MEANING},{$HCA.ROOT}.1.1.4.1.21,{#ADVICE},{$HCA.ROOT}.1.1.4.1.22,{#EVIDENCE},{$HCA.ROOT}.1.1.4.1.23]'
          key: hca.condition.discovery
          delay: '{$HCA.INTERVAL}'
          lifetime: 1d
          description: hcaRaisedCollector hcaRaisedCondition hcaRaisedSubject hcaRaisedSeverity hcaRaisedMeaning hcaRaisedAdvice hcaRaisedEvidence
          filter:
            conditions:
              - {macro: '{#SEVERITY}', value: '{$HCA.SEVERITIES}', formulaid: A}
          item_prototypes:
            - uuid: eb8767121fde4f998ff728425b0dab1b
              name: '{#SUBJECT}: {#CONDITION}'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.1.4.1.20.{#SNMPINDEX}'
              key: 'hca.condition[{#SNMPINDEX}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaRaisedSeverity
              valuemap: {name: Severity}
              trigger_prototypes:
                - uuid: aa6019b22ff04e169f017c74b62222bc
                  expression: 'last(/hca-exporter by SNMP/hca.condition[{#SNMPINDEX}])=3 and last(/hca-exporter by SNMP/hca.acknowledged[{#SNMPINDEX}])=0'
                  name: '{#SUBJECT}: {#CONDITION}'
                  opdata: '{#EVIDENCE}'
                  priority: HIGH
                  description: '{#MEANING}. {#ADVICE}'
                - uuid: 8d02bca151bd433ea81e9893b2c1fd3b
                  expression: 'last(/hca-exporter by SNMP/hca.condition[{#SNMPINDEX}])=2 and last(/hca-exporter by SNMP/hca.acknowledged[{#SNMPINDEX}])=0'
                  name: '{#SUBJECT}: {#CONDITION}'
                  opdata: '{#EVIDENCE}'
                  priority: WARNING
                  description: '{#MEANING}. {#ADVICE}'
                - uuid: 1bbd6a0a31eb4b92a98f6cf65865702f
                  expression: 'last(/hca-exporter by SNMP/hca.condition[{#SNMPINDEX}])=1 and last(/hca-exporter by SNMP/hca.acknowledged[{#SNMPINDEX}])=0'
                  name: '{#SUBJECT}: {#CONDITION}'
                  opdata: '{#EVIDENCE}'
                  priority: INFO
                  description: '{#MEANING}. {#ADVICE}'
              # The row is gone once the condition has cleared.
              preprocessing:
                - type: CHECK_NOT_SUPPORTED
                  parameters: ['']
                  error_handler: CUSTOM_VALUE
                  error_handler_params: '0'
              tags: [{tag: component, value: '{#COLLECTOR}'}, {tag: condition, value: '{#CONDITION}'}]
            - uuid: 6aae640f2cff4978aa10e80f2b8cad0d
              name: '{#SUBJECT}: {#CONDITION}: acknowledged'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.1.4.1.25.{#SNMPINDEX}'
              key: 'hca.acknowledged[{#SNMPINDEX}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaRaisedAcknowledged
              preprocessing:
                - type: CHECK_NOT_SUPPORTED
                  parameters: ['']
                  error_handler: CUSTOM_VALUE
                  error_handler_params: '0'
              tags: [{tag: component, value: '{#COLLECTOR}'}, {tag: condition, value: '{#CONDITION}'}]
        - uuid: 9d1747619f90435c96ce02d829d4dde6
          name: Ports
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#DEVICE},{$HCA.ROOT}.1.2.2.1.11,{#PORT},{$HCA.ROOT}.1.2.2.1.12]'
          key: hca.port.discovery
          delay: '{$HCA.PORT_DISCOVERY}'
          lifetime: 7d
          description: hcaPortDevice hcaPortPort
          item_prototypes:
            - uuid: b8fbb4d854944b8fb9f09b512ac0b517
              name: '{#DEVICE} port {#PORT}: state'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.20.{#SNMPINDEX}'
              key: 'hca.port.state[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortState
              valuemap: {name: Port state}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 0ed7944fbdfb4477aa3a654d1cc07e2e
              name: '{#DEVICE} port {#PORT}: far end'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.55.{#SNMPINDEX}'
              key: 'hca.port.far_end[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortSubject
              value_type: CHAR
              trends: '0'
              preprocessing:
                - {type: DISCARD_UNCHANGED_HEARTBEAT, parameters: ['1h']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: d670b6c624aa46748229bf1604e98917
              name: '{#DEVICE} port {#PORT}: link rate'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.22.{#SNMPINDEX}'
              key: 'hca.port.link_rate[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortLinkRate
              units: bps
              preprocessing:
                - {type: MULTIPLIER, parameters: ['1000000']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: cb62bc328eee4b93a4b2ac03a68f1efe
              name: '{#DEVICE} port {#PORT}: bits sent'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.3.1.20.{#SNMPINDEX}'
              key: 'hca.port.transmit[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaTrafficTxBytes
              value_type: FLOAT
              units: bps
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
                - {type: MULTIPLIER, parameters: ['8']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 461ae6ad94d547278046650424630c1b
              name: '{#DEVICE} port {#PORT}: peak of bits sent'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.3.1.22.{#SNMPINDEX}'
              key: 'hca.port.transmit_peak[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaTrafficTxPeakRate
              units: bps
              preprocessing:
                - {type: MULTIPLIER, parameters: ['1000000']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 11272aa917664c4fac5106bb3e503934
              name: '{#DEVICE} port {#PORT}: bits received'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.3.1.24.{#SNMPINDEX}'
              key: 'hca.port.receive[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaTrafficRxBytes
              value_type: FLOAT
              units: bps
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
                - {type: MULTIPLIER, parameters: ['8']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 128d843d8a4949bda30817314160e9cc
              name: '{#DEVICE} port {#PORT}: peak of bits received'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.3.1.26.{#SNMPINDEX}'
              key: 'hca.port.receive_peak[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaTrafficRxPeakRate
              units: bps
              preprocessing:
                - {type: MULTIPLIER, parameters: ['1000000']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 5d27e6d238f34330bd0f90ca95222792
              name: '{#DEVICE} port {#PORT}: ticks spent waiting to send'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.30.{#SNMPINDEX}'
              key: 'hca.port.transmit_wait[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortTxWaitTicks
              value_type: FLOAT
              units: '!/s'
              preprocessing:
                - {type: CHANGE_PER_SECOND, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 173efe30b1ec40bba842e4217310ed87
              name: '{#DEVICE} port {#PORT}: new symbol errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.100.{#SNMPINDEX}'
              key: 'hca.port.errors.symbol[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortSymbolErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 14039b7c19da4ec787f222ccdef13e99
              name: '{#DEVICE} port {#PORT}: new link_recovery errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.101.{#SNMPINDEX}'
              key: 'hca.port.errors.link_recovery[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortLinkRecoveryErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 752ad9734d6b489fa413ac5c8a711977
              name: '{#DEVICE} port {#PORT}: new link_downed errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.102.{#SNMPINDEX}'
              key: 'hca.port.errors.link_downed[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortLinkDownedErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 8ad57d2dd98e4fc0b0e21763b3449820
              name: '{#DEVICE} port {#PORT}: new receive errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.103.{#SNMPINDEX}'
              key: 'hca.port.errors.receive[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortReceiveErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: b9cfb148ab1c4ec4ae9ba70ddbf50dcc
              name: '{#DEVICE} port {#PORT}: new receive_remote_physical errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.104.{#SNMPINDEX}'
              key: 'hca.port.errors.receive_remote_physical[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortRemotePhysicalErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 31b14758334d4956b221ce368f7bfb1d
              name: '{#DEVICE} port {#PORT}: new receive_switch_relay errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.105.{#SNMPINDEX}'
              key: 'hca.port.errors.receive_switch_relay[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortSwitchRelayErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 7f7bb45c9fb844b6be103b77766aa03a
              name: '{#DEVICE} port {#PORT}: new transmit_discard errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.106.{#SNMPINDEX}'
              key: 'hca.port.errors.transmit_discard[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortTxDiscardErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 65bd4e17a32c41edaa6755a991ea666c
              name: '{#DEVICE} port {#PORT}: new transmit_constraint errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.107.{#SNMPINDEX}'
              key: 'hca.port.errors.transmit_constraint[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortTxConstraintErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 18cd960e4cf54ebc95a2d0ae92d333c2
              name: '{#DEVICE} port {#PORT}: new receive_constraint errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.108.{#SNMPINDEX}'
              key: 'hca.port.errors.receive_constraint[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortRxConstraintErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 265c5d68a5ff47918d9163b2fc00e126
              name: '{#DEVICE} port {#PORT}: new local_link_integrity errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.109.{#SNMPINDEX}'
              key: 'hca.port.errors.local_link_integrity[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortLinkIntegrityErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: f3f135cb489f48ea9766ba51e96897dd
              name: '{#DEVICE} port {#PORT}: new excessive_buffer_overrun errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.110.{#SNMPINDEX}'
              key: 'hca.port.errors.excessive_buffer_overrun[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortBufferOverrunErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: 22a16db57db6415d8b82216615af90d7
              name: '{#DEVICE} port {#PORT}: new vl15_dropped errors'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.2.1.111.{#SNMPINDEX}'
              key: 'hca.port.errors.vl15_dropped[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPortVl15DroppedErrors
              preprocessing:
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
          graph_prototypes:
            - uuid: 3cd94ed4bda14579a339c68b5e3ed442
              name: '{#DEVICE} port {#PORT}: traffic'
              graph_items:
                - sortorder: '0'
                  color: '1A7C11'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.transmit[{#DEVICE},{#PORT}]'}
                - sortorder: '1'
                  color: '86C97F'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.transmit_peak[{#DEVICE},{#PORT}]'}
                - sortorder: '2'
                  color: '2774A4'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.receive[{#DEVICE},{#PORT}]'}
                - sortorder: '3'
                  color: '8FC1E3'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.receive_peak[{#DEVICE},{#PORT}]'}
                - sortorder: '4'
                  color: '777777'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.link_rate[{#DEVICE},{#PORT}]'}
            - uuid: 84469c4e160a4846aedb06df7a461421
              name: '{#DEVICE} port {#PORT}: physical errors'
              graph_items:
                - sortorder: '0'
                  color: 'F63100'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.errors.symbol[{#DEVICE},{#PORT}]'}
                - sortorder: '1'
                  color: 'FC6EA3'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.errors.link_recovery[{#DEVICE},{#PORT}]'}
                - sortorder: '2'
                  color: '611F27'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.errors.link_downed[{#DEVICE},{#PORT}]'}
                - sortorder: '3'
                  color: 'F7941D'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.errors.receive[{#DEVICE},{#PORT}]'}
                - sortorder: '4'
                  color: '6C59DC'
                  item: {host: hca-exporter by SNMP, key: 'hca.port.errors.local_link_integrity[{#DEVICE},{#PORT}]'}
        - uuid: 836c996b6f7247b1b19a32c3528f431d
          name: Modules
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#DEVICE},{$HCA.ROOT}.1.2.19.1.11,{#PORT},{$HCA.ROOT}.1.2.19.1.12]'
          key: hca.module.discovery
          delay: '{$HCA.PORT_DISCOVERY}'
          lifetime: 7d
          description: hcaPhyDevice hcaPhyPort
          item_prototypes:
            - uuid: 0a4dde68173c450eb0ffd8f29ee1b0cb
              name: '{#DEVICE} port {#PORT}: serial number of the module'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.19.1.26.{#SNMPINDEX}'
              key: 'hca.module.serial[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPhySerial
              value_type: CHAR
              trends: '0'
              preprocessing:
                - {type: CHECK_NOT_SUPPORTED, parameters: [''], error_handler: DISCARD_VALUE}
                - {type: DISCARD_UNCHANGED_HEARTBEAT, parameters: ['1h']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: e59fb36bf8bd4cbab3abc0fb389b5561
              name: '{#DEVICE} port {#PORT}: temperature of the module'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.19.1.29.{#SNMPINDEX}'
              key: 'hca.module.temperature[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPhyTemperature
              value_type: FLOAT
              units: '°C'
              preprocessing:
                - {type: CHECK_NOT_SUPPORTED, parameters: [''], error_handler: DISCARD_VALUE}
                - {type: MULTIPLIER, parameters: ['0.001']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
            - uuid: b95b48aeefa44354a8e420ea5779a9b8
              name: '{#DEVICE} port {#PORT}: new bit errors after correction'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.19.1.22.{#SNMPINDEX}'
              key: 'hca.port.bit_errors[{#DEVICE},{#PORT}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaPhyEffectiveErrors
              preprocessing:
                - {type: CHECK_NOT_SUPPORTED, parameters: [''], error_handler: DISCARD_VALUE}
                - {type: SIMPLE_CHANGE, parameters: ['']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
        - uuid: 535310c009e34498bd80c25582aa6e1b
          name: Lanes
          type: SNMP_AGENT
          snmp_oid: 'discovery[{#DEVICE},{$HCA.ROOT}.1.2.21.1.11,{#PORT},{$HCA.ROOT}.1.2.21.1.12,{#LANE},{$HCA.ROOT}.1.2.21.1.13]'
          key: hca.lane.discovery
          delay: '{$HCA.PORT_DISCOVERY}'
          lifetime: 7d
          description: hcaLaneDevice hcaLanePort hcaLaneLane
          item_prototypes:
            - uuid: 40471415d8e84c0d9dcef64efb0dc978
              name: '{#DEVICE} port {#PORT}: light received on lane {#LANE}'
              type: SNMP_AGENT
              snmp_oid: '{$HCA.ROOT}.1.2.21.1.21.{#SNMPINDEX}'
              key: 'hca.lane.light[{#DEVICE},{#PORT},{#LANE}]'
              delay: '{$HCA.INTERVAL}'
              description: hcaLaneRxPower
              value_type: FLOAT
              units: '!mW'
              preprocessing:
                - {type: CHECK_NOT_SUPPORTED, parameters: [''], error_handler: DISCARD_VALUE}
                - {type: MULTIPLIER, parameters: ['0.000001']}
              tags: [{tag: port, value: '{#DEVICE}/{#PORT}'}]
      valuemaps:
        - uuid: 715fef7d24fa453089a26d42e9038c3b
          name: Severity
          mappings:
            - {value: '0', newvalue: none}
            - {value: '1', newvalue: notice}
            - {value: '2', newvalue: warning}
            - {value: '3', newvalue: critical}
        - uuid: dc7fadc25a0f4979b17dacac012d623c
          name: Port state
          mappings:
            - {value: '1', newvalue: down}
            - {value: '2', newvalue: initializing}
            - {value: '3', newvalue: armed}
            - {value: '4', newvalue: active}
