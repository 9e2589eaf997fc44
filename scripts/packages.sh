# shellcheck shell=bash
# What the scripts need, by Debian's and Ubuntu's names. COMMAND:PACKAGE is needed only where that
# command is not on the PATH already.

# shellcheck disable=SC2034 # the lists are for the scripts that read this file
build_packages=(
    cc:gcc libc6-dev cmake:cmake make:make pkg-config:pkg-config
    libsqlite3-dev libdw-dev libiberty-dev libxxhash-dev zlib1g-dev libzstd-dev liblzma-dev
    libcapstone-dev libedit-dev libdebuginfod-dev libmd-dev libyaml-dev libmariadb-dev
    libmicrohttpd-dev npm:npm
    opencl-c-headers libvulkan-dev libomp-dev # for plug-ins
)

# The same from conda-forge. In one environment with Node.js, SQLite would come with all of ICU.
oldest_glibc=2.28
conda_platform=linux-$(uname -m | sed s/x86_//)
conda_tools=("gcc_$conda_platform=14" "sysroot_$conda_platform=$oldest_glibc" cmake make pkgconf nodejs)
conda_libraries=(
    libsqlite elfutils xxhash zlib zstd liblzma-devel libcapstone libedit libmd yaml
    mariadb-connector-c libmicrohttpd opencl-headers libvulkan-headers llvm-openmp
    cuda-version=12.9 cuda-cupti-dev cuda-nvtx-dev "cuda-cudart-dev_$conda_platform"
    "cuda-crt-dev_$conda_platform"
)

# shellcheck disable=SC2034
test_packages=(
    libcmocka-dev libpython3-dev python3-pytest python3-pytest-xdist
    python3-selenium chromedriver:chromium-driver
    g++:g++ gfortran:gfortran clang:clang llvm-symbolizer:llvm ld.lld:lld mold:mold dwz:dwz
    musl-gcc:musl-tools go:golang-go rustc:rustc node:nodejs
    aarch64-linux-gnu-gcc:gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-aarch64:qemu-user
    libc6-dbg eu-addr2line:elfutils strace:strace pgrep:procps
    sqlite3:sqlite3 xz:xz-utils bwa:bwa zstd:zstd coz:coz-profiler setpriv:util-linux
    perf:linux-perf
    protoc:protobuf-compiler
    hyperfine:hyperfine time
    zsh:zsh bash-completion groff:groff-base
    pocl-opencl-icd ocl-icd-opencl-dev
    libopenmpi-dev openmpi-bin libmpich-dev mpich python3-mpi4py
    mariadb-server-core mariadb-client-core # the programs alone, without a system service
    valgrind:valgrind jmap:default-jdk-headless libjemalloc-dev libgoogle-perftools-dev libmimalloc-dev
    mesa-vulkan-drivers vulkan-validationlayers
)

# shellcheck disable=SC2034
lint_packages=(
    clang:clang clang-format:clang-format clang-tidy:clang-tidy shellcheck:shellcheck mypy npm:npm
    git:git libclang-rt-dev libpython3-dev libopenmpi-dev
)

is_installed() {
    if [[ $1 == *:* ]]; then
        command -v "${1%%:*}" >/dev/null
    else
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
    fi
}

# Whether apt-get is there for this user. sudo may ask for a password, but only of one whom it serves.
can_install() {
    command -v apt-get >/dev/null || return 1
    ((EUID != 0)) || return 0
    command -v sudo >/dev/null || return 1
    sudo -n true 2>/dev/null || { [[ $(LC_ALL=C sudo -nv 2>&1) == *password* ]] && sudo true; }
}

# Installs what is missing. It fails, and names the packages, if this user cannot install any.
install_packages() {
    local missing=() as_root=() entry
    for entry in "$@"; do
        is_installed "$entry" || missing+=("${entry#*:}")
    done
    ((${#missing[@]} > 0)) || return 0
    if ! can_install; then
        echo "Cannot run this, for want of apt-get, root or sudo: apt-get install ${missing[*]}" >&2
        return 1
    fi
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    # One source that is down should not stop packages that come from another.
    "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
    local install=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get install -y -qq --no-install-recommends --no-remove)
    "${install[@]}" "${missing[@]}" </dev/null >&2 && return 0
    # Nor should one that this release lacks.
    for entry in "${missing[@]}"; do
        "${install[@]}" "$entry" </dev/null >&2 || echo "Going on without $entry." >&2
    done
}

# Shells often have these as functions alone, and the program's path in a variable.
find_conda() {
    local name
    for name in micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"; do
        type -P "$name" && return 0
    done
    return 1
}

# install_from_conda BUILD fills BUILD/conda, with which scripts/build then builds there.
install_from_conda() {
    local folder=$1/conda wanted="${conda_tools[*]} ${conda_libraries[*]}" conda
    [[ $(cat "$folder/complete" 2>/dev/null) != "$wanted" ]] || return 0
    if ! conda=$(find_conda); then
        echo "Without root, tare can take all it needs from conda-forge." \
            "For that, put micromamba, mamba or conda on the PATH." >&2
        return 1
    fi
    echo "Installing a compiler and libraries from conda-forge in $folder" >&2
    # CMake would remember the compiler and the libraries of an earlier try.
    rm -rf "$folder" "$1/CMakeCache.txt" "$1/CMakeFiles"
    local create=(env "CONDA_OVERRIDE_GLIBC=$oldest_glibc"
        "$conda" create --yes --quiet --override-channels --channel conda-forge)
    "${create[@]}" --prefix "$folder/tools" "${conda_tools[@]}" </dev/null >&2 &&
        "${create[@]}" --prefix "$folder/libraries" "${conda_libraries[@]}" </dev/null >&2 &&
        echo "$wanted" >"$folder/complete"
}

# Whether the build in this folder takes its tools and libraries from conda-forge.
uses_conda() {
    [[ -e $1/conda/complete ]]
}

# build_tool BUILD NAME prints the command of cmake or cpack for that build.
build_tool() {
    if uses_conda "$1"; then
        echo "$1/conda/tools/bin/$2"
    else
        echo "$2"
    fi
}

# The distribution's Python has the packages of the tests, which another on the PATH may lack.
test_python() {
    if /usr/bin/python3 -c 'import pytest' 2>/dev/null; then
        echo /usr/bin/python3
    else
        echo python3
    fi
}
