# shellcheck shell=bash
source .ci/lib.sh
need_debian shellcheck

cargo fmt --all --check
lint=(clippy --locked --workspace --all-targets --all-features -- -D warnings)
cargo "${lint[@]}"
cargo fmt --check --manifest-path tests/fuzz/Cargo.toml
cargo clippy --locked --manifest-path tests/fuzz/Cargo.toml --target-dir "${CARGO_TARGET_DIR:-target}" -- -D warnings
.ci/cross windows "${lint[@]}"
.ci/cross macos "${lint[@]}"

git grep -lzE '^(#!/.*\b(ba)?sh$|# shellcheck shell=)' -- ':!*.md' ':!*.rs' ':!*.mjs' |
  xargs -0 shellcheck --external-sources

need_conda ruff
git ls-files -z '*.py' | xargs -0 "$cache/ruff/bin/ruff" check --no-cache
