#!/bin/bash
# Uses layerpipe as its users do, outside the checkout: from the packages, and from a git URL.
set -euo pipefail
root=$PWD build=$(realpath "$1") work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
quietly() { "$@" >log 2>&1 || { cat log; echo "failed: $*"; exit 1; }; }
expect() { grep -q -- "$1" log || { cat log; echo "expected: $1"; exit 1; }; }

quietly cpack --config "$build/CPackConfig.cmake" -B packages
mkdir tarball && tar -xf packages/*.tar.gz --strip-components=1 -C tarball
dpkg-deb -x packages/*.deb deb
quietly dpkg-deb -f packages/*.deb Depends; expect libjansson

for prefix in "$work/tarball" "$work/deb/usr"; do
    samples=$prefix/share/layerpipe/samples
    quietly "$prefix/bin/layerpipe" run "$samples/patches.toml"; expect 'patches (components): total'
    quietly "$prefix/bin/layerpipe" serve --help; expect --listen
    quietly man -l "$prefix/share/man/man1/layerpipe.1"; expect --dry-run
done

# Completion asks the installed program.
source "$prefix/share/bash-completion/completions/layerpipe"
completes() {
    COMP_WORDS=("$prefix/bin/layerpipe" "${@:2}") COMP_CWORD=$(($# - 1))
    _layerpipe
    [ "${COMPREPLY[*]}" = "$1" ] || { echo "completed '${*:2}' as '${COMPREPLY[*]}'"; exit 1; }
}
completes convert con
completes 'tips tolerance' calibrate t
completes --dry-run run --dr
completes 'cpu cuda' run --backend c

library=$(find "$prefix" -name 'liblayerpipe.so')
quietly readelf -d "$library"; expect 'soname: \[liblayerpipe.so.0\]'
diff <(nm -D --defined-only "$library" | awk '{print $3}' | sort) \
    <(tr '\n' ' ' <"$prefix/include/layerpipe.h" | grep -oP 'LP_API [^(#]*\b\Klp_\w+(?=\()' | sort)

strict='-Wall -Wextra -Wpedantic -Werror'
quietly cmake -S "$samples/embed" -B embed -DCMAKE_PREFIX_PATH="$prefix" \
    -DCMAKE_C_FLAGS="$strict" -DCMAKE_CXX_FLAGS="$strict"
quietly cmake --build embed
quietly embed/slicer; expect 'error: island at (9.5, '; expect 'error: trap'
quietly "$prefix/bin/layerpipe" check ball.ctb --printer 'Mars 3' --fail-on never; expect 'island'
quietly embed/editor "$samples/toy.goo" edited.goo; expect 'wrote edited.goo'

export PKG_CONFIG_PATH=${library%/*}/pkgconfig
quietly cc -std=c99 $strict "$samples/embed/slicer.c" $(pkg-config --cflags --libs layerpipe) -lm -o shared
LD_LIBRARY_PATH=${library%/*} quietly ./shared; expect 'error: trap'
quietly cc "$samples/embed/slicer.c" -o static \
    $(pkg-config --static --cflags --libs layerpipe | sed 's/-llayerpipe/-l:liblayerpipe.a/')
quietly ./static; expect 'error: trap'

# A C project fetches the working tree's files from a git URL, and builds them without CUDA.
mkdir origin consumer
(cd "$root" && tar -c CMakeLists.txt cmake packaging engine ops codecs cli) | tar -x -C origin
git -C origin init -q -b main && git -C origin add . &&
    git -C origin -c user.name=test -c user.email=test@example.org commit -qm 'Add the sources'
cat >consumer/CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.22)
project(consumer C)
include(FetchContent)
FetchContent_Declare(layerpipe GIT_REPOSITORY file://$work/origin GIT_TAG main)
FetchContent_MakeAvailable(layerpipe)
add_executable(slicer $samples/embed/slicer.c)
target_link_libraries(slicer PRIVATE layerpipe::layerpipe m)
END
quietly cmake -S consumer -B fetched -DLP_CUDA=OFF -DLP_PROGRAM=ON
quietly cmake --build fetched --parallel "$(nproc)"
quietly fetched/slicer; expect 'error: trap'
quietly fetched/_deps/layerpipe-build/layerpipe run "$samples/patches.toml"; expect 'total'
echo "The packages and a build from a git URL work."
