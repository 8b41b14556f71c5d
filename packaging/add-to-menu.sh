#!/bin/sh
# Adds the bundle that this script lies in to the user's application menu.
set -eu
bundle=$(cd "$(dirname "$0")" && pwd)
menu=${XDG_DATA_HOME:-$HOME/.local/share}/applications
mkdir -p "$menu"
{
  grep -v -e '^Exec=' -e '^Icon=' "$bundle/scenetune.desktop"
  printf 'Exec="%s/scenetune"\nIcon=%s/scenetune.svg\n' "$bundle" "$bundle"
} >"$menu/scenetune.desktop"
echo "Wrote $menu/scenetune.desktop"
