# shellcheck shell=bash
# Builds for Windows and runs the tests under Wine.
source .ci/lib.sh

need_debian wine wine64
export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=$PWD/tests/wine/run
log=$(mktemp)
trap 'tests/wine/run --stop; rm -f "$log"' EXIT
.ci/cross windows build --locked --workspace
mapfile -t skips < <(sed -n 's/^[a-z]/--skip=&/p' tests/wine/skipped.txt)
echo "skipping the ${#skips[@]} tests in tests/wine/skipped.txt"
# Most of the time goes to waiting for Wine's server, so more tests than cores can run at once.
under_wine() { .ci/cross windows test --locked --workspace --tests --no-fail-fast -- --exact "$@"; }
under_wine --test-threads=4 "${skips[@]}" 2>&1 | tee "$log" && exit

# Wine's server now and then drops a process under load, so up to two failures get one more try, alone.
mapfile -t failed < <(tr -d '\r' <"$log" | sed -n 's/^test \(.*\) \.\.\. FAILED$/\1/p')
suites_failed=$(grep -c '^error: test failed' "$log")
((${#failed[@]} >= 1 && ${#failed[@]} <= 2 && suites_failed == $(grep -c '^test result: FAILED' "$log")))
echo "trying again: ${failed[*]}"
under_wine --test-threads=1 "${failed[@]}"
