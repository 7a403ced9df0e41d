#!/bin/sh
# Runs Grafana's own start script with a generated admin password, in place of the default "admin".
set -eu
file=$GF_PATHS_DATA/admin-password
[ -s "$file" ] || (umask 077 && head -c 24 /dev/urandom | base64 >"$file")
GF_SECURITY_ADMIN_PASSWORD=$(cat "$file")
export GF_SECURITY_ADMIN_PASSWORD
exec "$@"
