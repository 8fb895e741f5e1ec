# Source this from bash, in the project's root. `wine` then runs in a new installation in $wine_folder,
# which goes when the shell ends. Its server stays up until then, since that takes seconds to start.
scripts/install-packages wine wine64
wine_folder=$(mktemp -d)
export WINEPREFIX=$wine_folder/wine WINEDEBUG=-all LC_ALL=C.UTF-8
# Wine would otherwise offer to fetch .NET and a browser, and add to the desktop's menus.
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe='
unset DISPLAY WAYLAND_DISPLAY
mkdir "$WINEPREFIX"
trap 'wineserver --kill; wineserver --wait; rm -rf "$wine_folder"' EXIT
wineserver --persistent
wineboot --init >"$wine_folder/log" 2>&1 </dev/null || { cat "$wine_folder/log" && exit 1; }
