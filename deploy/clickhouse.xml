<clickhouse>
  <!-- Lets BACKUP and RESTORE use File('name'), under this folder. -->
  <backups>
    <allowed_path>/var/lib/clickhouse/backups/</allowed_path>
  </backups>
  <!-- These logs keep the text of queries, where `signals forget` and retention cannot reach it. -->
  <query_log remove="1"/>
  <text_log remove="1"/>
  <!-- These have no limit on their size, and soon outgrow the data. -->
  <trace_log remove="1"/>
  <metric_log remove="1"/>
  <asynchronous_metric_log remove="1"/>
  <query_metric_log remove="1"/>
  <query_thread_log remove="1"/>
  <query_views_log remove="1"/>
  <part_log remove="1"/>
  <processors_profile_log remove="1"/>
  <opentelemetry_span_log remove="1"/>
  <asynchronous_insert_log remove="1"/>
  <background_schedule_pool_log remove="1"/>
  <latency_log remove="1"/>
  <error_log remove="1"/>
  <logger>
    <level>warning</level>
  </logger>
</clickhouse>
