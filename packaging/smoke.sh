#!/usr/bin/env bash
# Tries an installed program on Linux as a new user would: the demo, `run` and the window. It needs Xvfb and xdotool.
# Usage: smoke.sh /path/to/scenetune
set -euo pipefail
program=$(realpath -s "$1")

if [ -z "${SMOKE_DISPLAY:-}" ]; then
  SMOKE_DISPLAY=1 exec xvfb-run --auto-servernum --server-args "-screen 0 1440x900x24" bash "$0" "$program"
fi

folder=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$folder"' EXIT
cd "$folder"
unset QT_QPA_PLATFORM WAYLAND_DISPLAY NUMBA_CACHE_DIR SCENETUNE_HOME XDG_CACHE_HOME XDG_CONFIG_HOME XDG_STATE_HOME
export HOME=$folder

fail() { echo "Failed: $1" >&2; exit 1; }
has_stored_windows() { compgen -G "$SCENETUNE_HOME/cache/windows/*/*.windows" >/dev/null; }

# The window comes first, so that it is the one to compile the kernels.
export SCENETUNE_HOME=$folder/window
"$program" demo &
for _ in $(seq 900); do
  has_stored_windows && break
  kill -0 $! || fail "the window ended by itself"
  sleep 0.2
done
has_stored_windows || fail "the window analysed nothing"
xdotool search --onlyvisible --name Scenetune windowfocus --sync
xdotool key ctrl+q # on its own, or it fails when the window is gone before the keys are up
timeout 60 tail --pid $! -f /dev/null || fail "the window did not close"
wait $! || fail "the window closed with status $?"

env -u DISPLAY "$program" demo
mkdir elsewhere && cd elsewhere
"$program" run ../scenetune-demo.mp4 --frames 0:10 -o boxes.txt 2>&1 | tee run.log
[ -s boxes.txt ] || fail "run found nobody"
! grep -q Compiling run.log || fail "the kernels were not kept"
echo "$program opens the window, and runs the demo and a clip."
