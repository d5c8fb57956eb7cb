// The sorts' constructors. Those named `_gpu` exist only in a build with a GPU backend.
#pragma once

#include <memory>

#include "lib/particles/interfaces.hpp"

namespace semipic {

std::unique_ptr<Sort> make_no_sort();
std::unique_ptr<Sort> make_full_sort();
std::unique_ptr<Sort> make_partial_sort();
std::unique_ptr<Sort> make_incremental_cpu();
std::unique_ptr<Sort> make_incremental_gpu();
std::unique_ptr<Sort> make_packed_sort(const Context& context);

/// `sort=incremental`: only the particles that change cell move. A backend supplies the push, which takes
/// each of them out of its bin, fills the hole from the bin's end, and leaves it relocated in the outbox.
class IncrementalSort : public Sort {
 public:
  void reorder(const Context& /*context*/, Particles& particles) final { particles.add_leavers(); }
};

}  // namespace semipic
