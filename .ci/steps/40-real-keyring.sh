# shellcheck shell=bash
source .ci/lib.sh
need_debian gnome-keyring libsecret-tools dbus-daemon dbus-bin dbus-tests

# Each test starts a bus and a keyring of its own.
cargo build --locked --workspace
cargo test --locked --workspace --features kit-tests/real-parts --test real-keyring
