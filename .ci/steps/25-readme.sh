# shellcheck shell=bash
# Runs the README's walk-through in an empty home. Other steps run its two first commands.

block() { awk -v wanted="$1" '/^```/ { inside = /sh$/ && ++count == wanted; next } inside' README.md; }
grep -qF "$(block 1 | cut -d' ' -f1)" .ci/steps/*packages.sh
grep -q "^$(block 2)" .ci/steps/*test.sh

cargo build --locked --workspace
programs=$(realpath "${CARGO_TARGET_DIR:-target}/debug")
home=$(mktemp -d)
in_home() { env -i HOME="$home" PATH="$programs:/usr/bin:/bin" "$@"; }
trap 'in_home kitctl daemon stop; rm -rf "$home"' EXIT

# After each line, wait for what a person would see before typing the next.
sights=("watching" "hello 1.0.0 (answers)" "Hello from a kit tool." "")
mapfile -t lines < <(block 3)
[ "${#lines[@]}" = "${#sights[@]}" ]
for index in "${!lines[@]}"; do
  echo "${lines[index]}"
  echo "timeout 60 sh -c 'until grep -qF \"${sights[index]}\" ~/screen; do sleep 0.05; done'"
done >"$home/typed"
in_home bash -e "$home/typed" >>"$home/screen"
cat "$home/screen"
