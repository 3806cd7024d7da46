#!/bin/sh
# Writes new secrets to .env, or to the file named. Compose reads ./.env, and Kustomize reads deploy/.env.
set -eu
file=${1:-.env}
if [ -e "$file" ]; then
  echo "$file exists. New secrets would lock you out of your data, so it is left as it is." >&2
  exit 1
fi
umask 077
secrets=
for name in CLICKHOUSE_PASSWORD POSTGRES_PASSWORD SIGNALS_REDACTION_KEY SIGNALS_INGEST_TOKEN SIGNALS_READ_TOKEN SIGNALS_TOKEN; do
  secrets="$secrets$name=$(openssl rand -hex 24)
"
done
printf %s "$secrets" > "$file"
echo "Wrote $file. Keep a copy with your backups."
