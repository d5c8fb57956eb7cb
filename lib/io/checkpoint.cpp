#include "lib/io/checkpoint.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>

#include "lib/core/error.hpp"
#include "lib/io/gathered_file.hpp"
#include "lib/io/particle_pieces.hpp"
#include "lib/io/seal.hpp"

namespace semipic {
namespace {

const std::vector<std::string> electric_datasets{"E/x", "E/y", "E/z"};
const std::vector<std::string> magnetic_datasets{"B/x", "B/y", "B/z"};
const std::vector<std::string> gauss_datasets{"gauss/earlier_charge"};

/// Calls `visit(datasets, field)` for what an open system keeps.
template <class AnyFields, class Visit>
void for_each_open_field(AnyFields& fields, const Visit& visit) {
  using Names = std::vector<std::string>;
  if (fields.initial_known) {
    visit(Names{"initial_E/x", "initial_E/y", "initial_E/z"}, fields.e_initial);
    visit(Names{"initial_B/x", "initial_B/y", "initial_B/z"}, fields.b_initial);
  }
  if (fields.held_charge.planes() == 0) return;
  visit(Names{"held_charge/now"}, fields.held_charge);
  visit(Names{"held_charge/coming"}, fields.coming_charge);
}

/// The particles in each cell, which lets a store be sized before they are read.
std::vector<std::string> count_datasets(const Problem& problem) {
  std::vector<std::string> names;
  for (const Species& species : problem.species) names.push_back("particles_in_cell/" + species.name);
  return names;
}

h5::Handle particle_type() {
  const hsize_t three = 3;
  const h5::Handle ints(H5Tarray_create2(H5T_NATIVE_INT32, 1, &three));
  const h5::Handle reals(H5Tarray_create2(H5T_NATIVE_DOUBLE, 1, &three));
  h5::Handle type(H5Tcreate(H5T_COMPOUND, sizeof(ParticleRecord)));
  H5Tinsert(type.id(), "cell", offsetof(ParticleRecord, cell), ints.id());
  H5Tinsert(type.id(), "species", offsetof(ParticleRecord, species), H5T_NATIVE_INT32);
  H5Tinsert(type.id(), "offset", offsetof(ParticleRecord, offset), reals.id());
  H5Tinsert(type.id(), "velocity", offsetof(ParticleRecord, velocity), reals.id());
  H5Tinsert(type.id(), "charge", offsetof(ParticleRecord, charge), H5T_NATIVE_DOUBLE);
  H5Tinsert(type.id(), "id", offsetof(ParticleRecord, id), H5T_NATIVE_UINT64);
  return type;
}

std::uint64_t bytes_of(const CarriedArrays& carried) {
  std::uint64_t bytes = 0;
  for (const Array<std::byte>* array : carried.arrays) bytes += array->size();
  return bytes;
}

/// Taken as the lists are written, so that sealing need not read them again.
using Checksums = std::shared_ptr<std::vector<detail::Checksum>>;

/// Writes a list made of each rank's `count` values in turn, and as NAME_starts where each part begins.
template <class T>
void write_by_rank(GatheredFile& file, const Communicator& communicator, const Checksums& checksums,
                   const std::string& name, h5::Handle (*type)(), std::uint64_t count, std::uint64_t pieces,
                   const std::function<std::vector<T>(std::uint64_t)>& piece) {
  const std::vector<std::uint64_t> starts = communicator.starts(count);
  hsize_t length = 0;
  for (const int rank : file.group()) length += starts[rank + 1] - starts[rank];
  file.edit_pieces(
      [name, type, length](h5::OutputFile& root) { root.create_dataset(name, type().id(), {length}); });
  file.join_list(name, type, starts);
  file.edit([name, starts](h5::OutputFile& root) {
    root.create_dataset(name + "_starts", H5T_NATIVE_UINT64, {starts.size()})
        .write(H5T_NATIVE_UINT64, starts.data(), {{0}, {starts.size()}});
  });
  const auto written = std::make_shared<hsize_t>(0);
  file.stream<T>(pieces, piece, [=](h5::OutputFile& root, const std::vector<T>& values) {
    if (values.empty()) return;
    const h5::Object& list = root.dataset(name);
    list.write(type().id(), values.data(), {{*written}, {values.size()}});
    if (*written == 0) checksums->push_back({list.offset(), list.offset()});
    checksums->back().add(std::as_bytes(std::span(values)));
    *written += values.size();
  });
}

struct ListPart {
  std::uint64_t first = 0, count = 0;
};

/// What `rank` wrote of such a list.
ListPart part_of(const h5::Object& file, const std::string& name, hsize_t rank) {
  std::vector<std::uint64_t> ends(2);
  file.open(name + "_starts").read(H5T_NATIVE_UINT64, ends.data(), {{rank}, {2}});
  return {ends[0], ends[1] - ends[0]};
}

void write_particles(GatheredFile& file, const Context& context, const Checksums& checksums,
                     const Particles& particles) {
  const BinGrid& grid = particles.grid();
  HostField counts(grid.cells, grid.species, grid.first);
  write_by_rank<ParticleRecord>(file, context.communicator(), checksums, "particles", particle_type,
                                particles.size, pieces_of(particles), [&](std::uint64_t number) {
                                  std::vector<ParticleRecord> piece = download_piece(particles, number);
                                  for (const ParticleRecord& p : piece) counts(p.species, p.cell) += 1;
                                  return piece;
                                });
  const Problem& problem = context.problem();
  file.write_field(count_datasets(problem), particle_cells(problem.grid, problem.shape), std::move(counts));
}

HostField read_box(const h5::Object& file, const std::vector<std::string>& datasets, Int3 first,
                   Int3 extent) {
  HostField box(extent, static_cast<int>(datasets.size()), first);
  double* values = box.values.data();
  for (const std::string& name : datasets) {
    file.open(name).read(H5T_NATIVE_DOUBLE, values, {h5::extent_of(first), h5::extent_of(extent)});
    values += product(extent);
  }
  return box;
}

void read_field(const h5::Object& file, const std::vector<std::string>& datasets, Field& field) {
  field.upload(read_box(file, datasets, field.layout().first, field.owned()));
}

void write_gauss(GatheredFile& file, const Grid& grid, const GaussMemory& gauss) {
  file.edit(
      [background = gauss.background](h5::OutputFile& root) { root.set("gauss_background", background); });
  if (gauss.has_earlier) file.write_field(gauss_datasets, grid.cells, gauss.earlier.download());
}

void read_gauss(const h5::Object& file, GaussMemory& gauss) {
  gauss.background = file.number("gauss_background");
  gauss.has_earlier = file.has("gauss");
  if (gauss.has_earlier) read_field(file, gauss_datasets, gauss.earlier);
}

/// Those of one mesh of Watch::sums.
std::vector<std::string> sum_datasets(const std::string& step, std::size_t mesh, int planes) {
  std::vector<std::string> names;
  for (int plane = 0; plane < planes; ++plane)
    names.push_back(fmt::format("sums/{}/{}/{}", step, mesh, plane));
  return names;
}

void write_sums(GatheredFile& file, const Grid& grid, const Watch& watch) {
  for (const auto& [step, sums] : watch.sums) {
    const std::string name = std::to_string(step);
    for (std::size_t mesh = 0; mesh < sums.meshes.size(); ++mesh) {
      const Field& field = sums.meshes[mesh];
      file.write_field(sum_datasets(name, mesh, field.planes()), grid.points(field.location()),
                       field.download());
    }
    file.edit([name, steps = sums.steps](h5::OutputFile& root) {
      root.open("sums/" + name).set("steps", static_cast<double>(steps));
    });
  }
}

/// The meshes are E, B, and then moments.
void read_sums(const h5::Object& file, const Context& context, Watch& watch) {
  if (!file.has("sums")) return;
  for (const std::string& name : file.open("sums").members()) {
    const h5::Object group = file.open("sums/" + name);
    MeshSums& sums = watch.sums[std::stoll(name)];
    sums.steps = static_cast<int>(group.number("steps"));
    for (std::size_t mesh = 0; group.has(std::to_string(mesh)); ++mesh) {
      const auto planes = static_cast<int>(group.open(std::to_string(mesh)).members().size());
      const Location location = mesh == 1 ? Location::cell : Location::node;
      read_field(file, sum_datasets(name, mesh, planes),
                 sums.meshes.emplace_back(context.exec(), context.layout(), location, Scalar::f64, planes));
    }
  }
}

void reserve_particles(const h5::Object& file, const Problem& problem, Particles& particles) {
  const BinGrid& grid = particles.grid();
  const HostField counts = read_box(file, count_datasets(problem), grid.first, grid.cells);
  std::vector<Slot> expected(grid.bin_count());
  for (Bin bin = 0; bin < expected.size(); ++bin) {
    const Int3 cell = grid.first + grid.cell_at(bin / grid.species);
    expected[bin] = static_cast<Slot>(counts(static_cast<int>(bin % grid.species), cell));
  }
  particles.reserve(expected);
}

/// Collective, with the same answer on every rank.
bool owns_carried(const h5::Object& file, const Communicator& communicator, const CarriedArrays& carried) {
  const bool mine = file.texts("carried_owner").front() == carried.owner &&
                    part_of(file, "carried", communicator.rank()).count == bytes_of(carried);
  return !communicator.any(!mine);
}

void read_carried(const h5::Object& file, int rank, const CarriedArrays& carried) {
  hsize_t first = part_of(file, "carried", rank).first;
  const h5::Object list = file.open("carried");
  for (Array<std::byte>* array : carried.arrays) {
    if (array->size() == 0) continue;
    std::vector<std::byte> bytes(array->size());
    list.read(H5T_NATIVE_UINT8, bytes.data(), {{first}, {bytes.size()}});
    array->upload(bytes);
    first += bytes.size();
  }
}

/// Throws Failure for a piece that is missing, or is not the one that the file was written with.
std::vector<detail::Checksum> seals_of_pieces(const Path& path) {
  const h5::InputFile file(path);
  if (!file.has("piece_seals")) return {};
  const h5::Object table = file.open("piece_seals");
  std::vector<detail::Checksum> seals;
  for (hsize_t number = 0; number < table.shape().at(0); ++number) {
    std::array<std::uint64_t, 2> row{};
    table.read(H5T_NATIVE_UINT64, row.data(), {{number, 0}, {1, 2}});
    const Path piece = piece_path(path, static_cast<int>(number));
    if (seals.emplace_back(detail::stated_seal(piece)) != detail::Checksum{seal_bytes, row[0], row[1]})
      throw Failure(piece.string() + " is stale: it belongs to another checkpoint");
  }
  return seals;
}

}  // namespace

void write_checkpoint(const FileSeries& series, const Context& context, const State& state,
                      const CarriedArrays& carried, std::string record, Writers& writers,
                      std::function<void()> then) {
  GatheredFile file(writers, series.path_of(state.step), seal_bytes);
  const std::uint32_t format = file.in_pieces() ? pieced_checkpoint_format : checkpoint_format;
  const auto checksums = std::make_shared<Checksums::element_type>();
  const std::uint64_t record_bytes = record.size();
  file.edit(
      [format, step = state.step, owner = carried.owner, text = std::move(record)](h5::OutputFile& root) {
        root.set("format_version", format);
        root.set("step", static_cast<double>(step));
        root.set("carried_owner", owner);
        root.create_dataset("record", H5T_NATIVE_UINT8, {text.size()})
            .write(H5T_NATIVE_UINT8, text.data(), {{0}, {text.size()}});
      },
      record_bytes);
  const Grid& grid = context.problem().grid;
  file.write_field(electric_datasets, grid.nodes(), state.fields.e.download());
  file.write_field(magnetic_datasets, grid.cells, state.fields.b.download());
  if (context.problem().scheme.displaces()) write_gauss(file, grid, state.gauss);
  for_each_open_field(state.fields, [&](const std::vector<std::string>& datasets, const Field& field) {
    file.write_field(datasets, grid.points(field.location()), field.download());
  });
  write_sums(file, grid, state.watch);
  write_particles(file, context, checksums, state.particles);
  write_by_rank<std::byte>(
      file, context.communicator(), checksums, "carried",
      [] { return h5::Handle(H5Tcopy(H5T_NATIVE_UINT8)); }, bytes_of(carried), carried.arrays.size(),
      [&](std::uint64_t number) { return carried.arrays[number]->download(); });
  file.commit_sealed(checksums, std::move(then));
}

void write_checkpoint(const FileSeries& series, const Context& context, const State& state,
                      const CarriedArrays& carried, std::string record, WriteQueue& queue) {
  Writers writers(context.communicator(), queue);
  write_checkpoint(series, context, state, carried, std::move(record), writers);
}

std::string checkpoint_damage(const Path& path, const Communicator& communicator) {
  std::vector<detail::Checksum> seals;
  const auto check = [&](const std::function<void()>& find_seals, const std::function<Path(int)>& file) {
    std::string trouble;
    try {
      if (communicator.rank() == 0) find_seals();
    } catch (const Failure& error) {
      trouble = error.what();
    }
    if (trouble = first_text(communicator, trouble); !trouble.empty()) return trouble;
    seals = broadcast_sequence(communicator, seals);
    std::vector<Path> files(seals.size());
    for (int number = 0; number < std::ssize(files); ++number) files[number] = file(number);
    return detail::first_damage(files, seals, communicator);
  };
  std::string damage =
      check([&] { seals = {detail::stated_seal(path)}; }, [&](int /*number*/) { return path; });
  if (!damage.empty()) return damage;
  return check([&] { seals = seals_of_pieces(path); }, [&](int number) { return piece_path(path, number); });
}

std::string read_checkpoint_record(const Path& path) {
  const h5::InputFile file(path);
  const double format = file.number("format_version");
  if (format != checkpoint_format && format != pieced_checkpoint_format) {
    throw Unsupported(
        fmt::format("{} has format {}, and this semipic reads formats up to {}; use the one that wrote it",
                    path.string(), format, pieced_checkpoint_format));
  }
  const h5::Object record = file.open("record");
  std::string text(record.shape().at(0), '\0');
  record.read(H5T_NATIVE_UINT8, text.data(), {{0}, {text.size()}});
  return text;
}

bool read_checkpoint(const Path& path, const Context& context, State& state, const CarriedArrays& carried) {
  const h5::InputFile file(path);
  state.step = static_cast<std::int64_t>(file.number("step"));
  read_field(file, electric_datasets, state.fields.e);
  read_field(file, magnetic_datasets, state.fields.b);
  if (context.problem().scheme.displaces()) read_gauss(file, state.gauss);
  state.fields.initial_known = context.problem().damps_fields();
  for_each_open_field(state.fields, [&](const std::vector<std::string>& datasets, Field& field) {
    read_field(file, datasets, field);
  });
  read_sums(file, context, state.watch);
  reserve_particles(file, context.problem(), state.particles);

  const h5::Object list = file.open("particles");
  const auto read = [&](std::uint64_t first, std::uint64_t count) {
    std::vector<ParticleRecord> piece(count);
    list.read(particle_type().id(), piece.data(), {{first}, {count}});
    return piece;
  };
  if (!owns_carried(file, context.communicator(), carried)) {
    distribute_particles(context, list.shape().at(0), read, state.particles);
    return false;
  }
  const int rank = context.communicator().rank();
  const ListPart own = part_of(file, "particles", rank);
  for (std::uint64_t done = 0; done < own.count; done += particles_per_piece) {
    state.particles.add(read(own.first + done, std::min(particles_per_piece, own.count - done)));
  }
  read_carried(file, rank, carried);
  return true;
}

double checkpoint_bytes(const Problem& problem, double particles, double carried_bytes) {
  constexpr double overhead = 14000;
  const Grid& grid = problem.grid;
  const int charges = (problem.scheme.displaces() ? 1 : 0) + (problem.holds_charge() ? 2 : 0);
  const double values = static_cast<double>((problem.damps_fields() ? 9 : 3) * product(grid.nodes()) +
                                            (3 + charges) * product(grid.cells)) +
                        static_cast<double>(problem.species.size()) *
                            static_cast<double>(product(particle_cells(grid, problem.shape)));
  return overhead + values * sizeof(double) + particles * sizeof(ParticleRecord) + carried_bytes;
}

}  // namespace semipic
