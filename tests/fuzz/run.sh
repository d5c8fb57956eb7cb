#!/usr/bin/env bash
# Fuzzes the case and matrix readers under ASan and UBSan. Needs clang and its runtime (libclang-rt-dev).
#   tests/fuzz/run.sh [SECONDS [JOBS]]   builds what has changed, then fuzzes; 0 seconds only builds
# The folder build/fuzz/bundle carries its libraries and seeds, so `bundle/fuzz SECONDS JOBS` also runs on
# another machine. Inputs that fail are saved in $FINDINGS, by default the bundle's folder `findings`.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-600}
jobs=${2:-1}
work=build/fuzz
bundle=$work/bundle

cmake -S tests/fuzz/target -B $work -G Ninja -DCMAKE_CXX_COMPILER="${CXX:-clang++}" >/dev/null
cmake --build $work -j "$jobs"

mkdir -p $bundle/corpus
ldd $work/readers_fuzz | awk '/muparser|libfmt/ {print $3}' | xargs -r cp -L -t $bundle
cp $work/readers_fuzz tests/fuzz/fuzz $bundle
find experiments tests/setup -name '*.json' -size -8k | while read -r seed; do
  cp "$seed" "$bundle/corpus/${seed//\//_}"
done
printf '\fspecies.*.density=1+x' | cat tests/setup/every_key.json - >$bundle/corpus/with_override
grep -ohE '"[A-Za-z_-]+"' docs/case.schema.json experiments/matrices/*.json | sort -u >$bundle/words

if ((seconds > 0)); then exec $bundle/fuzz "$seconds" "$jobs"; fi
