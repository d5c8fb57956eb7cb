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

  /// Collective. Called once, before the others, with the state that the run starts or resumes from.
  virtual void start(State& /*state*/) {}
  virtual std::vector<std::string> columns() const = 0;
  /// Collective. One value for each column, the same on every rank. It reads only E, B, the particles and
  /// State::watch.
  virtual std::vector<double> measure(const State& state) const = 0;
};

/// One for each kind of request. The context outlives the result.
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const FieldEnergyRequest& request);
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const BulkRequest& request);
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const ProjectionRequest& request);
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const HistogramRequest& request);
std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const TrackRequest& request);

inline std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const DiagnosticRequest& request) {
  if (request.recipe.make) return request.recipe.make(context);
  if (request.tracks) return make_diagnostic(context, *request.tracks);
  return std::visit([&](const auto& what) { return make_diagnostic(context, what); }, request.what);
}

}  // namespace semipic
