#!/usr/bin/env bash
# Installs what is missing and builds build/bin/semipic. Then, by argument:
#   (none)  compares the strategies on a small plasma, and draws the report in out/quickstart
#   test    runs the tests
#   build   stops
# SEMIPIC_PETSC=0 leaves PETSc out, and SEMIPIC_JOBS sets the number of compilers run at once.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")"

action=${1:-demo}
if [[ $# -gt 1 || ! $action =~ ^(demo|test|build)$ ]]; then
  sed -n '2,6s/^# //p' quickstart.sh >&2
  [[ $action =~ ^(-h|--help)$ ]] && exit 0
  exit 2
fi

# shellcheck source=lib/scripts/dependencies.sh
source lib/scripts/dependencies.sh
jobs=${SEMIPIC_JOBS:-$(affordable_jobs)}

install_build_dependencies
say "Building"
cmake --preset default -DSEMIPIC_TESTS="$([[ $action == test ]] && echo ON || echo OFF)" --log-level=WARNING
cmake --build build -j "$jobs"

case $action in
  build)
    install_python_packages || say "Reports need Python packages that could not be installed; the program is built"
    ;;
  test)
    install_python_packages dev
    say "Running the C++ tests"
    OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive ctest --test-dir build -j "$jobs" --output-on-failure --no-tests=error
    say "Running the command and Python tests"
    "$python" -m pytest -n "$jobs" --dist loadgroup
    ;;
  demo)
    install_python_packages
    say "Comparing strategies on the two-stream instability"
    build/bin/semipic matrix experiments/matrices/quickstart.json --out out/quickstart
    build/bin/semipic report out/quickstart
    ;;
esac
[[ ! -f $private_environment ]] || say "Some packages are in .deps; run 'source .deps/env' before you run build/bin/semipic"
