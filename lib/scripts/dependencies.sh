# shellcheck shell=bash
# Finds and installs what semipic needs. Sourced from the checkout's root by quickstart.sh and .ci/run.

private_environment=$PWD/.deps/env
# shellcheck disable=SC1090
[[ ! -f $private_environment ]] || source "$private_environment"

say() { printf '\n== %s\n' "$*"; }
has() { command -v "$1" >/dev/null; }
# shellcheck disable=SC2086
has_header() { has c++ && c++ ${CXXFLAGS:-} -x c++ -E - <<<"#if !__has_include(<$1>)"$'\n#error\n#endif' &>/dev/null; }

# One compiler needs up to 1.5 GB.
affordable_jobs() {
  local cores memory
  cores=$(env -u OMP_NUM_THREADS nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
  memory=$(awk '/^MemAvailable/ { print int($2 / 1500000) }' /proc/meminfo 2>/dev/null || true)
  memory=${memory:-$cores}
  echo $((memory < 1 ? 1 : memory < cores ? memory : cores))
}

# Prints Debian's name for each thing that is missing, wherever the others came from.
missing_packages() {
  has c++ || echo g++
  has cmake || echo cmake
  has ninja || echo ninja-build
  has pkg-config || echo pkg-config
  { has mpicxx && has mpiexec; } || echo libopenmpi-dev openmpi-bin
  has h5cc || has h5pcc || has_header hdf5.h || has_header hdf5/serial/hdf5.h || echo libhdf5-dev
  has_header zlib.h || echo zlib1g-dev
  has_header nlohmann/json.hpp || echo nlohmann-json3-dev
  has_header rapidjson/reader.h || echo rapidjson-dev
  has_header CLI/CLI.hpp || echo libcli11-dev
  has_header fmt/format.h || echo libfmt-dev
  has_header muParser.h || echo libmuparser-dev
  has_header Random123/philox.h || echo librandom123-dev
  has_header catch2/catch.hpp || has_header catch2/catch_test_macros.hpp || echo catch2
  python3 -c 'import ensurepip' &>/dev/null || [[ -n ${SEMIPIC_PIP_WHEEL:-} ]] || echo python3-venv ca-certificates
}

can_be_root() { [[ $EUID -eq 0 ]] || { has sudo && { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; }; }

apt_install() {
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  [[ $EUID -eq 0 ]] || apt=(sudo "${apt[@]}")
  say "Installing $*"
  "${apt[@]}" update || true # the lists at hand may still do
  "${apt[@]}" install -y --no-install-recommends "$@" >/dev/null
}

install_build_dependencies() {
  local missing
  read -r -a missing <<<"$(missing_packages | xargs)"
  if ((${#missing[@]} > 0)); then
    if ! has apt-get; then
      say "Install these, named here as in Debian, and run this again: ${missing[*]}" >&2
      return 3
    elif can_be_root; then
      apt_install "${missing[@]}"
    else
      say "Unpacking into .deps, without root: ${missing[*]}"
      bash lib/scripts/unpack_packages.sh "$PWD/.deps" "${missing[@]}"
      # shellcheck disable=SC1090
      source "$private_environment"
    fi
  fi
  if [[ ${SEMIPIC_PETSC:-1} != 0 ]] && ! pkg-config --exists PETSc && ! pkg-config --exists petsc; then
    { has apt-get && can_be_root && apt_install libpetsc-real-dev; } ||
      say "solver=petsc stays unavailable until PETSc (libpetsc-real-dev) is installed"
  fi
}

# Sets `python` to an interpreter with the analysis package's needs; with the argument `dev`, the tests' too.
install_python_packages() {
  local modules="numpy, scipy, h5py, matplotlib, xarray" extra="" compile=--no-compile
  if [[ ${1:-} == dev ]]; then
    modules+=", pytest, xdist, jsonschema, openpmd_validator, openpmd_viewer, ruff, mypy"
    extra="[dev]" compile=--compile
  fi
  for python in "$PWD/.venv/bin/python" python3; do
    if "$python" -c "import $modules" &>/dev/null; then return; fi
  done
  say "Installing the Python packages into .venv"
  python=$PWD/.venv/bin/python
  if [[ -n ${SEMIPIC_PIP_WHEEL:-} ]]; then
    python3 -m venv --without-pip .venv && "$python" "$SEMIPIC_PIP_WHEEL/pip" install -q --no-index "$SEMIPIC_PIP_WHEEL"
  else
    python3 -m venv .venv
  fi && "$python" -m pip install -q "$compile" --disable-pip-version-check -e "./analysis$extra" &&
    # Compiling only the modules that are used is much quicker than pip's compiling them all.
    PYTHONDONTWRITEBYTECODE='' "$python" -c \
      "import matplotlib.backends.backend_pdf, semipic.report.command, semipic.reproduce.command"
}
