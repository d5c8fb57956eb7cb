#!/usr/bin/env bash
# Builds for the CPU with conda-forge's newest compiler and libraries, and runs `verify --quick`.
# It needs micromamba, and the headers of Random123, which conda-forge lacks. The argument is a scratch folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=lib/scripts/dependencies.sh
source lib/scripts/dependencies.sh
work=$(realpath -m "${1:-build-newest}")
random123=${RANDOM123_INCLUDE_DIR:-/usr/include}/Random123
[[ -d $random123 ]] || { say "$random123 is missing: install librandom123-dev, or set RANDOM123_INCLUDE_DIR" && exit 3; }

packages=(gxx gcc cxx-compiler cmake ninja pkg-config openmpi 'hdf5=*=mpi_openmpi*' 'petsc=*=*real*' zlib fmt catch2 nlohmann_json cli11 muparser rapidjson)
[[ -d $work/env ]] || micromamba create -q -y -p "$work/env" -c conda-forge "${packages[@]}"
within() { micromamba run -p "$work/env" "$@"; }

# The rest of /usr/include must stay out of sight.
mkdir -p "$work/include"
ln -sfn "$random123" "$work/include/Random123"
within cmake -S . -B "$work/build" -G Ninja -DSEMIPIC_GPU=none -DCMAKE_PREFIX_PATH="$work/env" -DRANDOM123_INCLUDE_DIR="$work/include"
within cmake --build "$work/build" -j "$(affordable_jobs)" --target semipic test_setup
within "$work/build/bin/test_setup"
within "$work/build/bin/semipic" list | grep petsc
within "$work/build/bin/semipic" verify --quick | tail -n 1
micromamba list -p "$work/env" | awk '$1 ~ /^(gxx|cmake|openmpi|hdf5|petsc|fmt|catch2|nlohmann_json|cli11|muparser|rapidjson)$/ { print $1, $2 }'
