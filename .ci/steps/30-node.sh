# shellcheck shell=bash
# The Node client: lint, types, drift from the Rust, and its tests on the packed tarball.
source .ci/lib.sh

command -v npm >/dev/null || need_debian nodejs npm
need_debian procps
cargo build --locked --workspace

cd protocol/node || exit
npm ci --ignore-scripts --no-audit --no-fund
npm run --silent lint
npm run --silent typecheck
npm run --silent drift
npm test --silent
