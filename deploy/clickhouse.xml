<clickhouse>
  <!-- Lets BACKUP and RESTORE use File('name'), under this folder. -->
  <backups>
    <allowed_path>/var/lib/clickhouse/backups/</allowed_path>
  </backups>
  <!-- These logs keep the text of queries, where `signals forget` and retention cannot reach it. -->
  <query_log remove="1"/>
  <text_log remove="1"/>
  <logger>
    <level>warning</level>
  </logger>
</clickhouse>
