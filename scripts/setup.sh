# shellcheck shell=bash
# What the commands of ./dev share. They run from the project's root.
set -euo pipefail

# The Python that the tests, the benchmarks and the examples run on.
project_python() { "python$(<.python-version)" "$@"; }

# as_root COMMAND...
as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

# need_packages PACKAGE...: installs the Debian packages that are missing.
need_packages() {
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2 && as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 && return
  echo "Installing them takes Debian 12, and root or sudo. Have root run this, and try again:" >&2
  echo "  apt-get update && apt-get install --no-install-recommends ${missing[*]}" >&2
  return 1
}

# unpack FOLDER ARCHITECTURE PACKAGE...: unpacks Debian packages, without their dependencies, into
# FOLDER/root. It keeps its own package lists, so it needs no root and changes nothing else.
unpack() {
  local folder=$PWD/$1
  [[ $(cat "$folder/packages" 2>/dev/null) != "${*:2}" ]] || return 0
  rm -rf "$folder"
  mkdir -p "$folder/apt/lists/partial"
  local apt=(apt-get -qq -o "APT::Architecture=$2" -o "APT::Architectures=$2"
    -o "Dir::State=$folder/apt" -o Dir::State::status=/dev/null -o "Dir::Cache=$folder/apt"
    -o "APT::Sandbox::User=$(id -un)" -o Acquire::Languages=none)
  (cd "$folder/apt" && "${apt[@]}" update && "${apt[@]}" download "${@:3}") >&2
  for package in "$folder"/apt/*.deb; do dpkg-deb --extract "$package" "$folder/root"; done
  rm -rf "$folder/apt"
  echo "${*:2}" >"$folder/packages"
}

# need_unpacked PACKAGE: unpacks a Debian package into build/unpacked and puts its programs on PATH.
# Installing a server's package would start it, now and at every boot.
need_unpacked() {
  unpack "build/unpacked/$1" "$(dpkg --print-architecture)" "$1"
  PATH=$PWD/build/unpacked/$1/root/usr/bin:$PATH
}

# need_python NAME REQUIREMENTS: makes the environment build/venv/NAME and puts it first on PATH.
need_python() {
  local venv=$PWD/build/venv/$1
  if ! cmp -s "$2" "$venv/requirements.txt"; then
    echo "Installing $2 into build/venv/$1" >&2
    project_python -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$2" >&2
    cp "$2" "$venv/requirements.txt"
  fi
  PATH=$venv/bin:$PATH
}

# build PRESET [TARGET...]: builds the targets, or all of them, in build/PRESET.
build() {
  local packages
  mapfile -t packages <scripts/packages.txt
  need_packages "${packages[@]}"
  [[ -f build/$1/build.ninja ]] || cmake --preset "$1" >&2
  ninja -C "build/$1" -j "$(nproc)" "${@:2}" >&2
}

# need_conda FOLDER PACKAGE_LIST: installs the list's conda-forge packages into FOLDER.
need_conda() {
  ! cmp -s "$2" "$1/${2##*/}" || return 0
  if ! command -v micromamba >/dev/null; then
    echo "The packages of $2 are installed with micromamba: https://mamba.readthedocs.io" >&2
    return 1
  fi
  micromamba create --quiet --yes --prefix "$1" --channel conda-forge --file "$2" >&2 &&
    cp "$2" "$1/"
}

# need_tools: puts buf and grpcurl on PATH. They come from conda-forge, because Debian lacks them.
need_tools() {
  need_conda "$PWD/build/tools" scripts/tools.txt || return
  PATH=$PATH:$PWD/build/tools/bin
}

# need_kafka: installs the broker that tests/cluster/broker.py runs into build/kafka. Debian and
# conda-forge have none, so it comes from Maven. Returns 1 if it cannot be had.
need_kafka() {
  local kafka=$PWD/build/kafka
  ! cmp -s tests/cluster/pom.xml "$kafka/pom.xml" || return 0
  echo "Installing Kafka into build/kafka" >&2
  rm -rf "$kafka"
  mvn --quiet --batch-mode --file tests/cluster/pom.xml dependency:copy-dependencies \
    -DoutputDirectory="$kafka" >&2 &&
    project_python -m tests.cluster.broker --archive-classes &&
    cp tests/cluster/pom.xml "$kafka/pom.xml"
}

# The flag that makes Clang use GCC's standard library, and not Debian's older one.
use_gcc_library() { echo "--gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"; }

# sources PATTERN...: the project's files that match, separated by NULs.
sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
