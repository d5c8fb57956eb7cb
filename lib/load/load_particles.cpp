// Loads particles in chunks that are small beside the store: count, reserve, then generate, migrate and add.
#include <algorithm>
#include <exception>
#include <optional>

#include "lib/load/load.hpp"
#include "lib/load/species_loader.hpp"
#include "lib/particles/absorber.hpp"

namespace semipic {
namespace {

/// Records to generate between two additions to the store. It holds at least one whole cell.
std::uint64_t chunk_records(const Case& setup, std::uint64_t particles) {
  constexpr std::uint64_t chunks = 64;
  constexpr std::uint64_t fewest = 1 << 12;
  constexpr std::uint64_t most = 1 << 22;
  std::uint64_t records = std::clamp(particles / chunks, fewest, most);
  for (const SpeciesSetup& species : setup.species) {
    records = std::max<std::uint64_t>(records, species.particles_per_cell);
  }
  return records;
}

/// Cells of one species that hold particles.
struct Patch {
  int species;
  CellRange cells;
};

/// The particles that each bin will get, and where they start.
struct Census {
  std::vector<Slot> expected;
  std::vector<Patch> occupied;
  std::uint64_t particles = 0;
};

/// A TSC bin surrounds a node, so it gets an eighth of each cell that touches it. A cell's share for a node
/// of the next rank goes to the first node instead, in place of the share that comes from the previous rank.
void expect_in_cell(const BinGrid& grid, Int3 cell, int species, int count, std::vector<Slot>& expected) {
  const int reach = grid.box.shape == Shape::cic ? 1 : 2;
  const int shares = reach * reach * reach;
  int turn = 0;
  for_each_point_by_row({reach, reach, reach}, [&](Int3 corner) {
    Int3 bin = cell + corner;
    for (int axis = 0; axis < 3; ++axis) bin[axis] = bin[axis] == grid.cells[axis] ? 0 : bin[axis];
    expected[std::size_t{grid.number_of(bin)} * grid.species + species] +=
        (std::int64_t{count} + turn++) / shares;
  });
}

/// Samples many boxes at once, and calls `visit(box, profile)` for those with any density, in their order.
template <class Visit>
void for_each_occupied(const Formula& density, const Grid& grid, const std::vector<CellRange>& boxes,
                       const Visit& visit) {
  constexpr std::size_t boxes_at_once = 32;
  for (std::size_t first = 0; first < boxes.size(); first += boxes_at_once) {
    const std::size_t count = std::min(boxes.size() - first, boxes_at_once);
    std::vector<std::optional<CellProfile>> profiles(count);
    std::vector<std::exception_ptr> errors(count);
    // With few boxes, the threads share each one.
#pragma omp parallel for schedule(dynamic) if (boxes.size() >= boxes_at_once)
    for (std::size_t n = 0; n < count; ++n) {
      try {
        if (profiles[n].emplace(density, Sign::non_negative, grid, boxes[first + n]).peak() == 0)
          profiles[n].reset();
      } catch (...) {
        errors[n] = std::current_exception();
      }
    }
    for (std::size_t n = 0; n < count; ++n) {
      if (errors[n]) std::rethrow_exception(errors[n]);
      if (const auto& profile = profiles[n]) visit(boxes[first + n], *profile);
    }
  }
}

Census take_census(const Case& setup, const Layout& layout, const BinGrid& grid) {
  constexpr std::int64_t cells_at_once = most_sampled_cells / 4;  // small, so that many boxes are empty
  Census census{std::vector<Slot>(grid.bin_count()), {}};
  for (int index = 0; index < grid.species; ++index) {
    const SpeciesSetup& species = setup.species[index];
    if (species.particles_per_cell == 0) continue;
    const std::vector<CellRange> boxes = CellRange(layout.first, layout.cells).split(cells_at_once);
    for_each_occupied(
        species.density, setup.problem.grid, boxes, [&](const CellRange& cells, const CellProfile& density) {
          census.occupied.push_back({index, cells});
          const Int3 first = cells.first() - layout.first;
          for_each_point_by_row(cells.count(), [&](Int3 cell) {
            if (density.filled(cell) == 0) return;
            expect_in_cell(grid, first + cell, index, species.particles_per_cell, census.expected);
            census.particles += species.particles_per_cell;
          });
        });
  }
  return census;
}

/// Every rank goes through the whole list and keeps its own, so these need no migration.
std::vector<ParticleRecord> own_listed_records(const Case& setup, const BinGrid& grid, Census& census) {
  std::vector<ParticleRecord> own;
  for (int species = 0; species < grid.species; ++species) {
    if (!setup.species[species].listed) continue;
    for (const ParticleRecord& record : listed_records(setup, species)) {
      const Bin bin = grid.bin_of(record.cell, species);
      if (bin == no_bin) continue;
      ++census.expected[bin];
      own.push_back(record);
    }
  }
  return own;
}

/// Generates a rank's particles, a chunk at a time.
class Chunks {
 public:
  Chunks(const Case& setup, const Census& census, const Context& context, const BinGrid& grid)
      : setup_(setup), exec_(context.exec()), records_(exec_, chunk_records(setup, census.particles)) {
    if (setup.problem.has_absorber()) absorber_.emplace(context, grid);
    for (const Patch& patch : census.occupied) {
      const std::size_t cells = records_.size() / setup.species[patch.species].particles_per_cell;
      for (const CellRange& part : patch.cells.split(static_cast<std::int64_t>(cells))) {
        patches_.push_back({patch.species, part});
      }
    }
  }

  bool done() const { return next_ == patches_.size(); }

  /// Valid until the next call. Empty once done.
  RecordSpan next() {
    std::size_t size = 0;
    for (; !done(); ++next_) {
      const auto& [species, cells] = patches_[next_];
      if (size + cells.size() * setup_.species[species].particles_per_cell > records_.size()) break;
      if (next_ == 0 || patches_[next_ - 1].species != species) loader_.emplace(setup_, species, exec_);
      size += loader_->generate(cells, records_.data() + size);
    }
    if (absorber_) absorber_->sift(records_.data(), size);
    return {records_.data(), size};
  }

 private:
  const Case& setup_;
  Executor& exec_;
  Array<ParticleRecord> records_;
  std::vector<Patch> patches_;
  std::size_t next_ = 0;
  std::optional<SpeciesLoader> loader_;
  std::optional<detail::Absorber> absorber_;
};

}  // namespace

void load_particles(const Case& setup, const Context& context, Particles& particles) {
  Census census = take_census(setup, context.layout(), particles.grid());
  const std::vector<ParticleRecord> listed = own_listed_records(setup, particles.grid(), census);
  particles.reserve(std::exchange(census.expected, {}));
  particles.add(listed);
  Chunks chunks(setup, census, context, particles.grid());
  while (context.communicator().any(!chunks.done())) {
    const RecordSpan chunk = chunks.next();
    context.migration().begin(chunk);
    particles.add(chunk);
    particles.add(context.migration().finish());
  }
  context.exec().synchronize();
}

std::uint64_t loading_bytes(const Case& setup, std::uint64_t particles) {
  return chunk_records(setup, particles) * sizeof(ParticleRecord);
}

}  // namespace semipic
