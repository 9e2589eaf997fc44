# shellcheck shell=bash
# What the scripts need, by Debian's and Ubuntu's names. COMMAND:PACKAGE is needed only where that
# command is not on the PATH already.

# shellcheck disable=SC2034 # the lists are for the scripts that read this file
build_packages=(
    cc:gcc libc6-dev cmake:cmake make:make pkg-config:pkg-config
    libsqlite3-dev libdw-dev libiberty-dev libxxhash-dev zlib1g-dev libzstd-dev liblzma-dev
    libcapstone-dev libedit-dev libdebuginfod-dev libmd-dev libyaml-dev libmariadb-dev
    libmicrohttpd-dev npm:npm
)

# shellcheck disable=SC2034
test_packages=(
    libcmocka-dev libpython3-dev python3-pytest python3-selenium chromedriver:chromium-driver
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
    libopenmpi-dev openmpi-bin libmpich-dev mpich python3-mpi4py libomp-dev
    mariadb-server-core mariadb-client-core # the programs alone, without a system service
    valgrind:valgrind jmap:default-jdk-headless libjemalloc-dev libgoogle-perftools-dev libmimalloc-dev
    libvulkan-dev mesa-vulkan-drivers vulkan-validationlayers
)

# shellcheck disable=SC2034
lint_packages=(
    clang:clang clang-format:clang-format clang-tidy:clang-tidy shellcheck:shellcheck mypy npm:npm
    git:git libclang-rt-dev libpython3-dev libopenmpi-dev libomp-dev
)

is_installed() {
    if [[ $1 == *:* ]]; then
        command -v "${1%%:*}" >/dev/null
    else
        [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
    fi
}

name_packages() {
    cat >&2 <<TEXT
tare needs a C compiler, CMake, make, pkg-config, and the development files of SQLite, elfutils,
libiberty, xxHash, zlib, zstd and xz; Capstone, libedit, libdebuginfod, libmd, libyaml and
libmariadb are optional, and tare view needs libmicrohttpd, Node.js and npm.
  Fedora, RHEL: dnf install gcc cmake make pkgconf sqlite-devel elfutils-devel binutils-devel \\
                  xxhash-devel zlib-devel libzstd-devel xz-devel capstone-devel libedit-devel \\
                  libmd-devel libyaml-devel mariadb-connector-c-devel libmicrohttpd-devel npm
  Debian, Ubuntu: apt-get install ${*#*:}
Going on with what is installed.
TEXT
}

# Installs what is missing. Where it cannot, it names the packages and lets the build try.
install_packages() {
    local missing=() as_root=() entry
    for entry in "$@"; do
        is_installed "$entry" || missing+=("${entry#*:}")
    done
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || as_root=(sudo)
    if ! command -v apt-get >/dev/null || ! command -v "${as_root[0]:-true}" >/dev/null; then
        name_packages "${missing[@]}"
        return 0
    fi
    echo "Installing ${missing[*]}" >&2
    # One source that is down should not stop packages that come from another.
    "${as_root[@]}" apt-get update -qq </dev/null >&2 || true
    local install=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive
        apt-get install -y -qq --no-install-recommends)
    "${install[@]}" "${missing[@]}" </dev/null >&2 && return 0
    # Nor should one that this release lacks.
    for entry in "${missing[@]}"; do
        "${install[@]}" "$entry" </dev/null >&2 || echo "Going on without $entry." >&2
    done
}
