# shellcheck shell=bash
# A formatter and a linter for each language. With UPDATE_FILES=1 the formatters rewrite the files.

lint_rust() {
  [[ -z ${UPDATE_FILES:-} ]] || cargo fmt --all
  cargo fmt --all --check
  # rustfmt leaves macros, comments and strings as they are, however long.
  if LC_ALL=C.UTF-8 grep -rnE '^.{101,}' --include '*.rs' bench cli functions shared tests; then
    fail "those lines are over 100 columns"
  fi
  cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
  # By itself, the command line is built without the feature `aws`.
  cargo clippy --locked --package shortfuse -- -D warnings
}

lint_shell() {
  python_tool shellcheck
  shellcheck --external-sources .ci/run scripts/{bench,bundle,deploy,restore,test} \
    scripts/lib/*.sh tests/bin/*
}

# JavaScript, TypeScript, CSS and the HTML templates.
lint_web() {
  node_packages tests/node node
  local programs=$TOOLS/node/node_modules/.bin
  export DPRINT_CACHE_DIR=$TOOLS/dprint
  [[ -z ${UPDATE_FILES:-} ]] || "$programs/dprint" fmt
  "$programs/dprint" check
  cp tests/node/eslint.config.mjs "$TOOLS/node"
  "$programs/eslint" --config "$TOOLS/node/eslint.config.mjs" --max-warnings 0 \
    tests/{browser,edge,peers}/*.mjs shared/clicks/isbot/*.mjs \
    functions/console/assets/console.js infra/edge-function.js
  lint_cdk
}

lint_python() {
  python_tool ruff
  [[ -z ${UPDATE_FILES:-} ]] || ruff format --quiet functions tests
  ruff format --check --quiet functions tests
  ruff check --quiet functions tests
}

lint_yaml() {
  python_tool yamllint
  yamllint --strict template.yaml infra/*.yaml .github
}

lint_lua() {
  system_tool luacheck lua-check
  luacheck --quiet --std luajit --globals wrk init request 'done' -- bench/*.lua
}
