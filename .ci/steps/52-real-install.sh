# shellcheck shell=bash
# The real Claude Code, Codex, Gemini CLI and opencode load what kit installs, until it uninstalls.
source .ci/lib.sh

on_real_agents real-install --no-fail-fast
