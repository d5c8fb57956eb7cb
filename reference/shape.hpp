// The nodes that a particle touches, and its weights W on them.
#pragma once

#include <vector>

#include "reference/mesh.hpp"

namespace semipic::reference {

struct Touch : Image {
  double weight = 0;
};

/// 8 touches for CIC and 27 for TSC. Several may fold onto one node.
std::vector<Touch> support(const Problem& problem, const ParticleRecord& particle);

/// A nodal field at the particle. `parity` is &Image::electric or &Image::magnetic.
Real3 gather(const std::vector<Touch>& touches, const HostField& field, Real3 Image::*parity);

}  // namespace semipic::reference
