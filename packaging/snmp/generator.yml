# Input for snmp_exporter's generator, for a Prometheus that can reach its nodes by SNMP only.
# Where it can reach /metrics, scrape that: the dashboards and rules use its names.
#
# Without credentials, snmp_exporter tries the community "public". Up to version 0.22 they go in an
# `auth` entry of each module, and from 0.23 in a top-level `auths`.
modules:
  # Conditions, adapters and ports.
  hca_node:
    walk:
      - hcaSummary
      - hcaRaisedSeverity
      - hcaCollectorUp
      - hcaDeviceTable
      - hcaPortTable
      - hcaTrafficTable
      - hcaTransportTable
      - hcaFecTable
      - hcaTemperatureReading
      - hcaPortGroupTable
    # A long key is cut in the index. These give it in full.
    lookups:
      - source_indexes:
          - hcaRaisedCollectorIndex
          - hcaRaisedConditionIndex
          - hcaRaisedSubjectIndex
        lookup: hcaRaisedSubject

  hca_openmp:
    walk:
      - ompJobTable
      - ompAllocationTable

  # On the hosts that run the fabric collector. A large fabric's ibfPortTable is too slow to walk.
  hca_fabric:
    walk:
      - ibfStatus
      - ibfSummaryFindings
      - ibfFindingMessage
      - ibfErrorTable
