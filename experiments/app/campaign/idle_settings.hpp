// Finds the settings of a matrix that cannot take effect, and would label rows with values that never ran.
#pragma once

#include "experiments/app/campaign/matrix_file.hpp"

namespace semipic::matrix {

/// Throws BadInput for a value of an axis or of `--set` that an axis overwrites, and for a constant that no
/// formula follows. Every combination's paths are known to lead somewhere.
void refuse_idle_settings(const Matrix& matrix, const std::vector<Combination>& combinations);

}  // namespace semipic::matrix
