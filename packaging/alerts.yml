# Example Prometheus rules for `ovnsight guard --metrics ADDRESS`.
groups:
  - name: ovnsight
    rules:
      - alert: OvnsightGuardAbsent
        expr: absent(ovnsight_database_up{database="nb"})
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No ovnsight guard is being scraped, so lost mappings may stay lost.

      - alert: OvnsightDatabaseDown
        expr: ovnsight_database_up == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "The guard on {{ $labels.instance }} has no current {{ $labels.database }} data. Its log says why."

      - alert: OvnsightModelBehind
        expr: ovnsight_model_behind_seconds > 10
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "The guard on {{ $labels.instance }} cannot keep up with the cloud, so it reports no health or findings. It still repairs."

      - alert: OvnsightMappingLost
        expr: max by (reason) (ovnsight_guard_lost_mappings) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value }} backend addresses lack a right mapping ({{ $labels.reason }}). Run ovnsight check."

      - alert: OvnsightMappingFoughtOver
        expr: increase(ovnsight_guard_repairs_total{action="backed_off"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Something keeps undoing a mapping that the guard restores. Its log names the load balancer.

      - alert: OvnsightCriticalFinding
        expr: max by (code) (ovnsight_findings{severity="critical"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "OVN drops traffic: {{ $value }} findings of {{ $labels.code }}. Run ovnsight check."

      - alert: OvnsightWarningFinding
        expr: max by (code) (ovnsight_findings{severity="warning"}) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} findings of {{ $labels.code }}. Run ovnsight check."

      - alert: OvnsightBFDNotUp
        expr: max by (state) (ovnsight_bfd_sessions{state=~"down|stale"}) > 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} BFD sessions are {{ $labels.state }}. Run ovnsight list bfd."

      - alert: OvnsightDeadRouteWithdrawn
        expr: increase(ovnsight_guard_proofs_total{action="withdrawn"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: A gateway moved to a chassis that does not hear its BFD peer. The guard's log names the chassis.
