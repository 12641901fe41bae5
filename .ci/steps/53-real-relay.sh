# shellcheck shell=bash
# The relay between the real agents, in every direction.
source .ci/lib.sh

on_real_agents real-relay
