"""Runs clang-tidy on the given C++ files; a header is checked through one source that includes it."""

import argparse
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build-tidy"
COMMON_FLAGS = ["-std=c++20", f"-I{ROOT}", f"-I{ROOT}/lib/api"]
# GPU sources are read as HIP, which needs no compiler but clang.
GPU_FLAGS = ["-x", "hip", "--offload-arch=gfx90a", "--cuda-host-only", "-nogpulib"]
GPU_FLAGS += ["--rocm-path=/usr", "--hip-version=5.2.0"]


@cache
def headers_of(path: Path) -> frozenset[Path]:
    names = re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    direct = {header for name in names for header in (ROOT / name, path.parent / name) if header.exists()}
    return frozenset(direct.union(*map(headers_of, direct)))


def sources_covering(files: set[Path], compiled: set[Path]) -> list[Path]:
    chosen = {path for path in files if path.suffix == ".cpp"}
    candidates = sorted(compiled) + sorted(ROOT.glob("[ls]*/**/*_gpu.cpp"))
    for header in sorted(files - chosen):
        if not any(header in headers_of(source) for source in chosen):
            chosen.update([source for source in candidates if header in headers_of(source)][:1])
    return sorted(chosen)


def passes(source: Path) -> bool:
    command = ["clang-tidy", "--quiet", "--extra-arg=-Wno-unknown-warning-option", str(source)]
    command += ["--", *COMMON_FLAGS, *GPU_FLAGS] if source.name.endswith("_gpu.cpp") else ["-p", str(BUILD)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        print(f"{source.relative_to(ROOT)}:\n{done.stdout}{done.stderr}", flush=True)
    return done.returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", nargs="*", type=Path)
    arguments = parser.parse_args()
    # clang-tidy needs a command for each source.
    configure = ["cmake", "--preset=default", "-B", str(BUILD), "-DSEMIPIC_UNITY=OFF"]
    subprocess.run(configure, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    compiled = {Path(entry["file"]) for entry in entries if BUILD not in Path(entry["file"]).parents}
    sources = sources_covering({path.resolve() for path in arguments.files}, compiled)
    with ThreadPoolExecutor(arguments.jobs) as pool:
        failures = list(pool.map(passes, sources)).count(False)
    print(f"clang-tidy: {len(sources)} sources checked, {failures} with findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
