// for_each_site<T>(exec, sweep, kernel) calls `kernel(site)` on a NodeSite of type T until the sweep's nodes
// are covered. Sites may overlap, so a kernel never writes an array that it reads.
#pragma once

#include "lib/exec/for_each.hpp"
#include "lib/maxwell/site.hpp"

#ifdef SEMIPIC_COMPILING_FOR_GPU
#include "lib/maxwell/for_each_site_gpu.hpp"
#else
#include "lib/maxwell/for_each_site_cpu.hpp"
#endif
