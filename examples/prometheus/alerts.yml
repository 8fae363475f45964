groups:
  - name: slock
    rules:
      # Leave out names that are held for long on purpose, such as a leader's: slock_waiters{name!="leader:*"}
      - alert: SLockHolderStalls
        expr: slock_oldest_hold_seconds > 5 and slock_waiters > 0
        for: 15s
        labels:
          severity: critical
        annotations:
          summary: 'A hold on {{ $labels.name }} is over 5 seconds old, and others wait. `slock list` shows the holder.'
      # Set this to about half of pm.max_children.
      - alert: SLockWaitersPileUp
        expr: sum without (backend, name) (slock_waiters) >= 5
        for: 15s
        labels:
          severity: critical
        annotations:
          summary: 'Waits for locks tie up {{ $value }} workers. `slock top` shows the names.'
      - alert: SLockBackendErrors
        expr: increase(slock_backend_errors_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: 'The back end of {{ $labels.name }} is down or refuses requests.'
      - alert: SLockRenewalsFail
        expr: increase(slock_failed_renewals_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'A lease on {{ $labels.name }} could not be renewed. It is lost if that goes on.'
      - alert: SLockTimeouts
        expr: increase(slock_timed_out_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'Waits for {{ $labels.name }} time out. `slock list` shows the holder.'
      - alert: SLockQueueFull
        expr: increase(slock_queue_full_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: 'maxWaiters turns away calls for {{ $labels.name }}. `slock list` shows the holder.'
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
