// Phase-space and velocity histograms: the share of a species' charge in each bin.
#include "lib/diagnostics/diagnostic.hpp"
#include "lib/diagnostics/sums.hpp"

namespace semipic {
namespace {

class Histogram final : public Diagnostic {
 public:
  Histogram(const Context& context, const HistogramRequest& request)
      : context_(context), species_(request.species) {
    bins_.origin = request.origin;
    bins_.region = request.region;
    bins_.b_uniform = context.problem().b_external;
    for (const HistogramAxis& axis : request.axes) {
      bins_.axes[bins_.axis_count++] = axis;
      bins_.size *= axis.bins;
      needs_b_ |= axis.coordinate == Coordinate::v_parallel || axis.coordinate == Coordinate::v_perpendicular;
    }
  }

  std::vector<std::string> columns() const override {
    std::vector<std::string> names;
    for (const int species : species_) {
      for (int bin = 0; bin < bins_.size; ++bin) {
        names.push_back(context_.problem().species[species].name + subscripts(bin));
      }
    }
    return names;
  }

  std::vector<double> measure(const State& state) const override {
    HistogramBins bins = bins_;
    const Field b = needs_b_ ? b_with_ghosts(context_, state.fields) : Field();
    if (needs_b_) bins.b = &b;
    if (needs_b_ && state.fields.b_external.planes() > 0) bins.b_profile = &state.fields.b_external;
    std::vector<double> shares;
    for (const int species : species_) {
      for (const std::uint64_t count : counts(state.particles, species, bins)) {
        shares.push_back(static_cast<double>(count) / units_per_species);
      }
    }
    return shares;
  }

 private:
  static constexpr double units_per_species = 0x1p62;

  std::string subscripts(int bin) const {
    std::string text;
    for (int k = bins_.axis_count - 1; k >= 0; --k) {
      text.insert(0, '[' + std::to_string(bin % bins_.axes[k].bins) + ']');
      bin /= bins_.axes[k].bins;
    }
    return text;
  }

  std::vector<std::uint64_t> counts(const Particles& particles, int species, HistogramBins bins) const {
    const double weight = spread_of(context_, particles, species, Attribute::momentum).weight;
    bins.units_per_weight = weight > 0 ? units_per_species / weight : 0;
    Executor& exec = context_.exec();
    std::vector<std::uint64_t> result =
        kernels<ParticleSumKernels>(exec)
            .histogram(exec, particles, species, context_.problem().grid.spacing(), bins)
            .download(0, bins.size);
    context_.communicator().sum(result);
    return result;
  }

  const Context& context_;
  std::vector<int> species_;
  HistogramBins bins_;
  bool needs_b_ = false;
};

}  // namespace

std::unique_ptr<Diagnostic> make_diagnostic(const Context& context, const HistogramRequest& request) {
  return std::make_unique<Histogram>(context, request);
}

}  // namespace semipic
