# shellcheck shell=bash
source .ci/lib.sh
need_debian socat util-linux

# Acting as another user and making namespaces takes root.
[ "$(id -u)" = 0 ] ||
  export "CARGO_TARGET_$(rustc --print host-tuple | tr a-z- A-Z_)_RUNNER=sudo --preserve-env=PATH env"
cargo build --locked --workspace --bins --examples
cargo test --locked --workspace --features kit-tests/real-parts --test real-machine
