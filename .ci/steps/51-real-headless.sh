# shellcheck shell=bash
# Headless runs on the real Claude Code, Codex, Gemini CLI and opencode.
source .ci/lib.sh

on_real_agents real-headless --no-fail-fast
