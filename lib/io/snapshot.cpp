#include "lib/io/snapshot.hpp"

#include <array>
#include <ctime>

#include "lib/io/si_units.hpp"
#include "lib/io/snapshot_parts.hpp"

namespace semipic {
namespace {

std::string date_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S +0000", &parts)};
}

bool has_particles(const SnapshotContents& contents, const Problem& problem) {
  return contents.particles && !problem.species.empty();
}

void describe_series(const h5::Object& root, const std::string& prefix, const SnapshotContents& contents) {
  constexpr std::uint32_t ed_pic = 1;
  root.set("openPMD", "1.1.0");
  root.set("openPMDextension", ed_pic);
  root.set("basePath", "/data/%T/");
  root.set("iterationEncoding", "fileBased");
  root.set("iterationFormat", prefix + "%08T.h5");
  root.set("author", "a user of semipic");
  root.set("software", "semipic");
  root.set("softwareVersion", contents.software_version);
  root.set("date", date_now());
  root.set("formatVersion", std::uint32_t{1});
  root.set("referenceDensity", contents.reference_density);
  root.set("referenceMass", contents.unit_mass);
  if (contents.fields) root.set("meshesPath", "meshes/");
  if (contents.particles) root.set("particlesPath", "particles/");
}

}  // namespace

void write_snapshot(const FileSeries& series, const SnapshotContents& contents, const Context& context,
                    const State& state, const SpeciesMoments& moments, Writers& writers) {
  const Problem& problem = context.problem();
  SnapshotContents held = contents;
  held.particles = has_particles(contents, problem);
  const std::string base = "/data/" + std::to_string(state.step);

  GatheredFile file(writers, series.path_of(state.step));
  if (file.in_pieces())
    file.edit([count = writers.count()](h5::OutputFile& root) {
      root.set("pieces", static_cast<std::uint32_t>(count));
    });
  file.edit([held, base, prefix = series.prefix, dt = problem.dt, step = state.step](h5::OutputFile& root) {
    describe_series(root, prefix, held);
    const h5::Object iteration = root.create_group(base);
    iteration.set("time", static_cast<double>(step) * dt);
    iteration.set("dt", dt);
    iteration.set("timeUnitSI", held.si().time());
    if (held.averaged_steps > 1)
      iteration.set("averagedSteps", static_cast<std::uint32_t>(held.averaged_steps));
  });
  if (held.fields) write_meshes(file, base + "/meshes", held, problem, state.fields, moments);
  if (held.particles) write_particles(file, base + "/particles", held, context, state.particles);
  file.commit();
}

void write_snapshot(const FileSeries& series, const SnapshotContents& contents, const Context& context,
                    const State& state, const SpeciesMoments& moments, WriteQueue& queue) {
  Writers writers(context.communicator(), queue);
  write_snapshot(series, contents, context, state, moments, writers);
}

double snapshot_bytes(const SnapshotContents& contents, const Problem& problem, double particles) {
  constexpr double root_bytes = 5000;
  return root_bytes + (contents.fields ? mesh_bytes(contents, problem) : 0) +
         (has_particles(contents, problem) ? particle_bytes(contents, problem, particles) : 0);
}

}  // namespace semipic
