# For the OpenTelemetry Collector's contrib distribution. An SDK gives up after about ten seconds, and this keeps
# retrying from disk. Its queue holds spans before redaction, so treat that folder as you treat the raw traffic.
extensions:
  file_storage:
    directory: ${env:QUEUE_FOLDER:-/var/lib/otelcol/signals}
    create_directory: true
    fsync: true

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:LISTEN_HOST:-127.0.0.1}:4317
        # Each model call carries the whole conversation, so batches outgrow the default of 4 MiB.
        max_recv_msg_size_mib: 64
      http:
        endpoint: ${env:LISTEN_HOST:-127.0.0.1}:4318
        max_request_body_size: 67108864

# There is no sampler here: a rate needs every span of every session.
exporters:
  otlp_http/signals:
    endpoint: ${env:SIGNALS_COLLECTOR_URL}
    headers:
      authorization: Bearer ${env:SIGNALS_INGEST_TOKEN}
    compression: gzip
    timeout: 30s
    retry_on_failure:
      max_elapsed_time: 0s
    sending_queue:
      storage: file_storage
      queue_size: 100000
      block_on_overflow: true
      batch:
        sizer: bytes
        min_size: 1000000
        max_size: 32000000
        flush_timeout: 1s

service:
  extensions: [file_storage]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [otlp_http/signals]
    logs:
      receivers: [otlp]
      exporters: [otlp_http/signals]
