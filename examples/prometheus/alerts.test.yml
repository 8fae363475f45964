# For `promtool test rules`: each alert fires for order:* and stays quiet for calm:*.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - { series: 'slock_timed_out_total{name="order:*"}', values: 0+1x15 }
      - { series: 'slock_timed_out_total{name="calm:*"}', values: 7+0x15 }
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
        alertname: SLockTimeouts
        exp_alerts:
          - exp_labels: { name: 'order:*', severity: warning }
            exp_annotations: { summary: 'Waits for order:* time out. `slock list` shows the holder.' }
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
