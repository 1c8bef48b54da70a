# Sourced by run and .ci/run.

build_packages=(g++ cmake ninja-build libeigen3-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev libfmt-dev
  libfast-float-dev zlib1g-dev)
build_packages+=(libhepmc3-dev) # optional, for simulate --hepmc
[[ -n ${Kokkos_ROOT:-} ]] || build_packages+=(libtrilinos-kokkos-dev)

# Installs those of the given Debian packages that are missing. Without apt, it names them and leaves the rest to CMake.
install_packages() {
  [[ -z ${TRELLIS_WITHOUT_APT:-} ]] || return 0
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt here. This needs your system's equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  if ! { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"; }; then
    echo "Could not install them. As root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
}
