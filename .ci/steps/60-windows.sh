# shellcheck shell=bash
# Builds for Windows and runs the tests under Wine.
source .ci/lib.sh

need_debian wine wine64
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$PWD/tests/wine/run
trap 'tests/wine/run --stop' EXIT
.ci/cross windows build --locked --workspace
mapfile -t skips < <(sed -n 's/^[a-z]/--skip=&/p' tests/wine/skipped.txt)
echo "skipping the ${#skips[@]} tests in tests/wine/skipped.txt"
# Most of the time goes to waiting for Wine's server, so more tests than cores can run at once.
.ci/cross windows test --locked --workspace --tests --no-fail-fast -- --test-threads=4 --exact "${skips[@]}"
