groups:
  - name: slock
    rules:
      - alert: SLockTimeouts
        expr: increase(slock_timed_out_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'Waits for {{ $labels.name }} time out. `slock list` shows the holder.'
      - alert: SLockDeadlocks
        expr: increase(slock_deadlocks_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'A wait for {{ $labels.name }} closed a cycle. Take these names with lockAll().'
      - alert: SLockHoldsLost
        expr: increase(slock_lost_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: 'A hold on {{ $labels.name }} ended before its release, so two may have held it.'
      - alert: SLockHoldersDied
        expr: increase(slock_recovered_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'A process died holding {{ $labels.name }}. Its work may be half done.'
      - alert: SLockSlowWaits
        expr: histogram_quantile(0.99, rate(slock_wait_seconds_bucket[5m])) > 1
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: 'One wait in a hundred for {{ $labels.name }} lasts over a second.'
