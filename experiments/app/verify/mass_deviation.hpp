// Compares a summed mass matrix, in its packed storage, with the reference's node pairs.
#pragma once

#include "experiments/app/verify/deviation.hpp"
#include "lib/data/fields.hpp"
#include "reference/mass_matrix.hpp"

namespace semipic::verify {

/// Over the rows that this rank owns, each relative to `scale` at its node.
Deviation mass_deviation(const Problem& problem, const Field& mass, const reference::MassMatrix& expected,
                         const HostField& scale);

}  // namespace semipic::verify
