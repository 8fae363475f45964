# For `promtool test rules`: each alert fires for order:* and stays quiet for calm:*.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'slock_oldest_hold_seconds{name="order:*"}', values: 0+60x15 }
      - { series: 'slock_oldest_hold_seconds{name="calm:*"}', values: 0+60x15 }
      - { series: 'slock_waiters{name="order:*"}', values: 4+0x9 8+0x5 }
      - { series: 'slock_waiters{name="calm:*"}', values: 0+0x15 }
      - { series: 'slock_backend_errors_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_backend_errors_total{name="calm:*"}', values: 7+0x15 }
      - { series: 'slock_failed_renewals_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_failed_renewals_total{name="calm:*"}', values: 7+0x15 }
      - { series: 'slock_timed_out_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_timed_out_total{name="calm:*"}', values: 7+0x15 }
      - { series: 'slock_queue_full_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_queue_full_total{name="calm:*"}', values: 7+0x15 }
      - { series: 'slock_deadlocks_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_deadlocks_total{name="calm:*"}', values: 7+0x15 }
      - { series: 'slock_lost_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_lost_total{name="calm:*"}', values: 7+0x15 }
      - { series: 'slock_recovered_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_recovered_total{name="calm:*"}', values: 7+0x15 }
      - { series: 'slock_wait_seconds_bucket{name="order:*",le="1"}', values: 0+50x15 }
      - { series: 'slock_wait_seconds_bucket{name="order:*",le="10"}', values: 0+100x15 }
      - { series: 'slock_wait_seconds_bucket{name="order:*",le="+Inf"}', values: 0+100x15 }
      - { series: 'slock_wait_seconds_bucket{name="calm:*",le="1"}', values: 0+100x15 }
      - { series: 'slock_wait_seconds_bucket{name="calm:*",le="10"}', values: 0+100x15 }
      - { series: 'slock_wait_seconds_bucket{name="calm:*",le="+Inf"}', values: 0+100x15 }
    alert_rule_test:
      - eval_time: 15m
        alertname: SLockHolderStalls
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: critical }
            exp_annotations: { summary: 'A hold on order:* is over 5 seconds old, and others wait. `slock list` shows the holder.' }
      - eval_time: 9m
        alertname: SLockWaitersPileUp
        exp_alerts: []
      - eval_time: 15m
        alertname: SLockWaitersPileUp
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 'Waits for locks tie up 8 workers. `slock top` shows the names.' }
      - eval_time: 15m
        alertname: SLockBackendErrors
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: critical }
            exp_annotations: { summary: 'The back end of order:* is down or refuses requests.' }
      - eval_time: 15m
        alertname: SLockRenewalsFail
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: warning }
            exp_annotations: { summary: 'A lease on order:* could not be renewed. It is lost if that goes on.' }
      - eval_time: 15m
        alertname: SLockTimeouts
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: warning }
            exp_annotations: { summary: 'Waits for order:* time out. `slock list` shows the holder.' }
      - eval_time: 15m
        alertname: SLockQueueFull
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: warning }
            exp_annotations: { summary: 'maxWaiters turns away calls for order:*. `slock list` shows the holder.' }
      - eval_time: 15m
        alertname: SLockDeadlocks
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: warning }
            exp_annotations: { summary: 'A wait for order:* closed a cycle. Take these names with lockAll().' }
      - eval_time: 15m
        alertname: SLockHoldsLost
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: critical }
            exp_annotations: { summary: 'A hold on order:* ended before its release, so two may have held it.' }
      - eval_time: 15m
        alertname: SLockHoldersDied
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: warning }
            exp_annotations: { summary: 'A process died holding order:*. Its work may be half done.' }
      - eval_time: 15m
        alertname: SLockSlowWaits
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: warning }
            exp_annotations: { summary: 'One wait in a hundred for order:* lasts over a second.' }
