# shellcheck shell=bash
source .ci/lib.sh
need_debian util-linux

# On an overloaded machine the closing audit has failed for a cause that is not yet known. A first
# failure is therefore printed in full and tried once more: read it, as it may be a real fault.
tests/suites/soak/run 60 || { echo "the soak FAILED; trying once more" && tests/suites/soak/run 60; }
