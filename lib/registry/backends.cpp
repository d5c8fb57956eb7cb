#include "lib/registry/backends.hpp"

namespace semipic {

std::string backend_unavailable(Backend backend, const Machine& machine) {
  if (!is_gpu(backend)) return {};
  if (backend != machine.gpu_backend)
    return "this binary was built without -DSEMIPIC_GPU=" + std::string(name_of(backend));
  return machine.gpus > 0 ? "" : machine.no_gpu_reason;
}

}  // namespace semipic
