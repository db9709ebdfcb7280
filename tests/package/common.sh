# shellcheck shell=bash
# What the package checks share. They work outside the checkout, in a path with a space.
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
work="$scratch/a user"
mkdir "$work"
cp -r "$root/tests/package/consumer" "$work"
export CLMULTI_CACHE_DIR=$work/cache

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

# run_consumer FOLDER [CMAKE ARGUMENT]... builds the user's project in FOLDER and runs it.
run_consumer() {
    cmake -S "$work/consumer" -B "$1" --log-level=WARNING "${@:2}" >/dev/null
    cmake --build "$1"
    "$1/consumer"
}

# install_and_move BUILD_FOLDER leaves an installation in $prefix that was made somewhere else.
install_and_move() {
    prefix=$work/moved
    cmake --install "$1" --prefix "$work/installed" >/dev/null
    mv "$work/installed" "$prefix"
}

# Builds and runs the user's program against the installation in a prefix, in both ways.
check_installation() {
    local folder pc flags
    folder=$(mktemp -d -p "$work")
    pc=$(find "$1" -name clmulti.pc)
    if grep -rE 'fmt|[Bb]oost|nlohmann' "$1/include" "$pc" "${pc%/*}/../cmake"; then
        fail "a private dependency shows in the installation"
    fi

    run_consumer "$folder" "-DCMAKE_PREFIX_PATH=$1"
    grep -qF "clmulti_DIR:PATH=$1/" "$folder/CMakeCache.txt" || fail "found another clmulti"
    echo "ok: find_package"

    # shellcheck disable=SC2162 # pkg-config escapes spaces with backslashes.
    read -a flags <<<"$(PKG_CONFIG_PATH=${pc%/*} pkg-config --cflags --libs clmulti)"
    ${CXX:-c++} -std=c++20 -Wall -Wextra -Wpedantic -Werror "-I$folder/consumer_kernels" \
        "$work/consumer/main.cpp" "${flags[@]}" -o "$folder/by_pkg_config"
    LD_LIBRARY_PATH=${pc%/*}/..${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} "$folder/by_pkg_config"
    echo "ok: pkg-config"
}
