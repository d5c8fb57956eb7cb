// A few numbers reduced from the state where it lives, so that output stays small.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lib/comm/context.hpp"
#include "lib/data/state.hpp"
#include "lib/diagnostics/request.hpp"

namespace semipic {

class Diagnostic {
 public:
  virtual ~Diagnostic() = default;

  virtual std::vector<std::string> columns() const = 0;
  /// Collective. One value for each column, the same on every rank. It reads only E, B and the particles.
  virtual std::vector<double> measure(const State& state) const = 0;
};

/// One for each alternative of DiagnosticRequest::what. The context outlives the result.
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const FieldEnergyRequest& request);
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const BulkRequest& request);
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const ProjectionRequest& request);
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const HistogramRequest& request);

inline std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const DiagnosticRequest& request) {
  if (request.recipe.make) return request.recipe.make(context);
  return std::visit([&](const auto& what) { return make_diagnostic(context, what); }, request.what);
}

}  // namespace semipic
