// Named ranges for Nsight (NVTX) and rocprof (ROCTX). Without the vendor's library they do nothing.
#pragma once

#ifdef __HIPCC__
#include <dlfcn.h>
#elif __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

namespace semipic {

class ProfilerRanges {
 public:
  ProfilerRanges() {
#ifdef __HIPCC__
    if (void* library = dlopen("libroctx64.so", RTLD_LAZY)) {
      push_ = reinterpret_cast<decltype(push_)>(dlsym(library, "roctxRangePushA"));
      pop_ = reinterpret_cast<decltype(pop_)>(dlsym(library, "roctxRangePop"));
    }
#elif defined(NVTX_VERSION)
    push_ = nvtxRangePushA;
    pop_ = nvtxRangePop;
#endif
  }

  void push(const char* name) const {
    if (push_ != nullptr) push_(name);
  }
  void pop() const {
    if (pop_ != nullptr) pop_();
  }

 private:
  int (*push_)(const char*) = nullptr;
  int (*pop_)() = nullptr;
};

}  // namespace semipic
