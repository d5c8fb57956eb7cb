// The diagnostics that take no options: field energy by component, momentum, temperature, width and work.
#include <cmath>
#include <numbers>

#include "lib/diagnostics/diagnostic.hpp"
#include "lib/diagnostics/field_sums_kernels.hpp"
#include "lib/diagnostics/sums.hpp"

namespace semipic {
namespace {

constexpr double four_pi = 4 * std::numbers::pi;

void append(std::vector<std::string>& columns, const std::string& vector) {
  for (const char* component : {".x", ".y", ".z"}) columns.push_back(vector + component);
}

void append(std::vector<double>& values, const Real3& vector) {
  values.insert(values.end(), {vector.x, vector.y, vector.z});
}

class FieldEnergy final : public Diagnostic {
 public:
  explicit FieldEnergy(const Context& context) : context_(context) {}

  std::vector<std::string> columns() const override { return {"E.x", "E.y", "E.z", "B.x", "B.y", "B.z"}; }

  std::vector<double> measure(const State& state) const override {
    Executor& exec = context_.exec();
    const Array<double> squares(exec, 6);
    kernels<FieldSumKernels>(exec).squares(exec, state.fields.e, squares.data());
    kernels<FieldSumKernels>(exec).squares(exec, state.fields.b, squares.data() + 3);
    std::vector<double> energies = sum_over_ranks(context_, squares);
    for (double& energy : energies) energy *= context_.problem().grid.cell_volume() / (2 * four_pi);
    return energies;
  }

 private:
  const Context& context_;
};

class Momentum final : public Diagnostic {
 public:
  explicit Momentum(const Context& context) : context_(context) {}

  std::vector<std::string> columns() const override {
    std::vector<std::string> names;
    append(names, "total");
    append(names, "field");
    for (const Species& species : context_.problem().species) append(names, species.name + ".momentum");
    return names;
  }

  std::vector<double> measure(const State& state) const override {
    std::vector<Real3> parts{field_momentum(context_, state.fields)};
    int index = 0;
    for (const Species& species : context_.problem().species) {
      const Spread u = spread_of(context_, state.particles, index++, Attribute::momentum);
      parts.push_back(u.weight / std::abs(species.charge_to_mass) * u.mean);
    }
    Real3 total;
    for (const Real3& part : parts) total = total + part;
    std::vector<double> values;
    append(values, total);
    for (const Real3& part : parts) append(values, part);
    return values;
  }

 private:
  const Context& context_;
};

class Work final : public Diagnostic {
 public:
  explicit Work(const Context& context) : context_(context) {}

  std::vector<std::string> columns() const override {
    std::vector<std::string> names;
    for (const Species& species : context_.problem().species) append(names, species.name + ".work");
    return names;
  }

  std::vector<double> measure(const State& state) const override {
    std::vector<double> values;
    for (const Real3& work : state.watch.work) append(values, work);
    return values;
  }

 private:
  const Context& context_;
};

/// Drift and temperature from the velocities; centre and rms width from the positions.
class MeanAndSpread final : public Diagnostic {
 public:
  MeanAndSpread(const Context& context, Attribute attribute) : context_(context), attribute_(attribute) {}

  std::vector<std::string> columns() const override {
    const bool velocities = attribute_ == Attribute::momentum;
    std::vector<std::string> names;
    for (const Species& species : context_.problem().species) {
      append(names, species.name + (velocities ? ".drift" : ".centre"));
      append(names, species.name + (velocities ? ".temperature" : ".width"));
    }
    return names;
  }

  std::vector<double> measure(const State& state) const override {
    std::vector<double> values;
    int index = 0;
    for (const Species& species : context_.problem().species) {
      // A second pass about the mean keeps a cold beam's variance clear of the rounding of its drift.
      const Real3 mean = spread_of(context_, state.particles, index, attribute_).mean;
      const Real3 variance = spread_of(context_, state.particles, index, attribute_, mean).mean_square;
      if (attribute_ == Attribute::position) {
        append(values, mean);
        append(values, {std::sqrt(variance.x), std::sqrt(variance.y), std::sqrt(variance.z)});
      } else if (context_.problem().scheme.relativistic) {
        // The covariance of u and v is the pressure over the density, which in the rest frame is lower by
        // gamma.
        const Real3 drift = spread_of(context_, state.particles, index, Attribute::velocity).mean;
        append(values, drift);
        append(values, 1 / (std::abs(species.charge_to_mass) * std::sqrt(1 - dot(drift, drift))) * variance);
      } else {
        append(values, mean);
        append(values, 1 / std::abs(species.charge_to_mass) * variance);
      }
      ++index;
    }
    return values;
  }

 private:
  const Context& context_;
  Attribute attribute_;
};

}  // namespace

std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const FieldEnergyRequest& /*request*/) {
  return std::make_unique<FieldEnergy>(context);
}

std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const BulkRequest& request) {
  if (request == BulkRequest::momentum) return std::make_unique<Momentum>(context);
  if (request == BulkRequest::work) return std::make_unique<Work>(context);
  return std::make_unique<MeanAndSpread>(
      context, request == BulkRequest::temperature ? Attribute::momentum : Attribute::position);
}

}  // namespace semipic
