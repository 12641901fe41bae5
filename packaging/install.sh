#!/bin/sh
# Builds kitd and kitctl from this checkout, installs them and lists the registered tools.
# They go to the bin folder under CARGO_INSTALL_ROOT, or else cargo's own. Options go to cargo.
set -eu

if ! command -v cargo >/dev/null; then
  echo "install.sh: cargo is not on the PATH; install Rust first (https://rustup.rs)" >&2
  exit 1
fi
checkout=$(cd "$(dirname "$0")/.." && pwd)
root=${CARGO_INSTALL_ROOT:-${CARGO_HOME:-$HOME/.cargo}}

# Windows cannot replace a program that is running.
if [ -e "$root/bin/kitctl.exe" ]; then "$root/bin/kitctl.exe" daemon stop >&2; fi
for program in kitd kitctl; do
  cargo install --locked --root "$root" --path "$checkout/$program" "$@"
done
exec "$root/bin/kitctl" ls
