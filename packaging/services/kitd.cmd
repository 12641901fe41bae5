@echo off
rem Written by `kitctl service install`, which overwrites it.
setlocal DisableDelayedExpansion
rem The paths below are in UTF-8.
chcp 65001 >nul
{command}
