# shellcheck shell=bash
# What the project's scripts share: finding what is missing, installing it, and building.
# Source it with $root set to the checkout. Nothing here writes to the standard output.

# What each job needs, by the names of the Debian and Ubuntu packages.
probe_packages=(g++ cmake make ocl-icd-opencl-dev opencl-clhpp-headers libboost-dev libfmt-dev
    nlohmann-json3-dev libcli11-dev pocl-opencl-icd)
test_packages=("${probe_packages[@]}" libgtest-dev libgmock-dev libbenchmark-dev)
optional_packages=(oclgrind libopenmpi-dev openmpi-bin libclblast-dev libstarpu-dev pkg-config)

say() { echo "${0##*/}: $*" >&2; }

has_program() { command -v "$1" >/dev/null; }

has_header() {
    printf '#if !__has_include(<%s>)\n#error\n#endif\n' "$1" |
        ${CXX:-c++} -E -x c++ - >/dev/null 2>&1
}

has_driver() {
    [[ ${OCL_ICD_VENDORS-}${OCL_ICD_FILENAMES-} || $OSTYPE == darwin* ]] ||
        compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null
}

# Whether the machine has what a package provides, from that package or from elsewhere.
has() {
    case $1 in
    g++) has_header vector ;;
    g++-multilib) CXX="${CXX:-c++} -m32" has_header asm/errno.h ;;
    make) has_program make || has_program ninja ;;
    ninja-build) has_program ninja ;;
    dpkg-dev) has_program dpkg-shlibdeps ;;
    openmpi-bin) has_program mpirun ;;
    libopenmpi-dev) has_library libmpi.so ;;
    libstarpu-dev) compgen -G '/usr/include/starpu/*/starpu.h' >/dev/null ;;
    pocl-opencl-icd) has_driver ;;
    ocl-icd-opencl-dev) has_header CL/cl.h && has_library libOpenCL.so ;;
    opencl-clhpp-headers) has_header CL/opencl.hpp ;;
    libboost-dev) has_header boost/icl/interval_map.hpp ;;
    libfmt-dev) has_header fmt/format.h ;;
    nlohmann-json3-dev) has_header nlohmann/json.hpp ;;
    libcli11-dev) has_header CLI/CLI.hpp ;;
    libgtest-dev) has_header gtest/gtest.h ;;
    libgmock-dev) has_header gmock/gmock.h ;;
    libbenchmark-dev) has_header benchmark/benchmark.h ;;
    libclblast-dev) has_header clblast.h ;;
    libclang-rt-14-dev) compgen -G '/usr/lib/llvm-14/lib/clang/*/lib/linux/libclang_rt.asan*' >/dev/null ;;
    g++-mingw-w64-i686-posix) has_program i686-w64-mingw32-g++-posix ;;
    g++-mingw-w64-x86-64-posix) has_program x86_64-w64-mingw32-g++-posix ;;
    python3-venv) python3 -c 'import ensurepip' 2>/dev/null ;;
    clblast-tests) has_program clblast_test_xaxpy ;;
    clfft-client) has_program clFFT-client ;;
    googletest) [[ -d /usr/src/googletest ]] ;;
    wine64) [[ -e /usr/lib/wine/wine64 ]] ;;
    *) has_program "$1" ;;
    esac
}

has_library() { [[ $(${CXX:-c++} "-print-file-name=$1" 2>/dev/null) == /* ]]; }

missing_among() {
    local package
    for package; do
        has "$package" || echo "$package"
    done
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

apt_get() {
    as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=120 \
        -o Acquire::Retries=1 -o Acquire::http::Timeout=15 "$@" </dev/null >&2
}

apt_install() {
    if [[ ${CLMULTI_NO_INSTALL-} ]] || ! has_program apt-get || ! as_root true; then
        return 1
    fi
    say "installing $*"
    if [[ ! ${apt_is_updated-} ]]; then
        apt_is_updated=1
        apt_get update || true # One unreachable source need not matter.
    fi
    # A package that this release lacks must not keep out the others.
    local package known=()
    for package; do
        if apt-cache show "$package" >/dev/null 2>&1; then known+=("$package"); fi
    done
    ((${#known[@]})) && apt_get install -y --no-remove --no-install-recommends "${known[@]}"
}

# Installs those of the packages that are missing. Fails, naming them, if it cannot.
# shellcheck disable=SC2086 # Names of packages have no spaces.
install_missing() {
    local missing
    missing=$(missing_among "$@")
    if [[ $missing ]] && apt_install $missing; then
        missing=$(missing_among $missing)
    fi
    if [[ $missing ]]; then
        say "not found and not installed (as Debian and Ubuntu name them):" $missing
        return 1
    fi
}

# unpack_packages FOLDER PACKAGE... puts the packages' files in a new folder, and installs nothing.
unpack_packages() (
    [[ ! -e $1 ]] || exit 0
    local package
    rm -rf "$1.new" && mkdir -p "$1.new" && cd "$1.new" || exit
    apt-get -qq download "${@:2}" || { apt_get update && apt-get -qq download "${@:2}"; } || exit
    for package in *.deb; do
        dpkg-deb --extract "$package" . && rm "$package" || exit
    done
    cd "$OLDPWD" && mv "$1.new" "$1"
) >&2

# build PRESET TARGET [CMAKE ARGUMENT]... builds in build/PRESET, one caller at a time.
build() (
    local folder=build/$1 preset=$1 target=$2
    shift 2
    cd "$root" && mkdir -p "$folder" || exit
    if has_program flock; then
        exec 9<"$folder" && flock 9
    fi
    # CMake refuses a cache that was made before the checkout moved.
    if ! grep -qsxF "CMAKE_HOME_DIRECTORY:INTERNAL=$PWD" "$folder/CMakeCache.txt"; then
        rm -rf "$folder/CMakeCache.txt" "$folder/CMakeFiles"
    fi
    cmake --preset "$preset" --log-level=WARNING "$@" >/dev/null &&
        cmake --build "$folder" --target "$target"
) >&2

if has_program ninja; then
    export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
fi
cores=$(nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$cores}
