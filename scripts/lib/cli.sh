# shellcheck shell=bash

# Becomes this checkout's `shortfuse`, or the one that SHORTFUSE_CLI names. Not the one on the PATH,
# which may be another release's.
run_cli() {
  [[ -z ${SHORTFUSE_CLI:-} ]] || exec "$SHORTFUSE_CLI" "$@"
  exec cargo run --quiet --locked --package shortfuse -- "$@"
}
