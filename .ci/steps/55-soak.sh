# shellcheck shell=bash
source .ci/lib.sh
need_debian util-linux

tests/suites/soak/run 60
