// One species in an openPMD file, as particles of a case. For lib/io alone.
#pragma once

#include <array>

#include "lib/core/particle_record.hpp"
#include "lib/io/openpmd_reader.hpp"

namespace semipic {

class StoredSpecies {
 public:
  /// `origin` is the box's low corner in the file. Particles without ids are numbered from `first_id`.
  StoredSpecies(const OpenPmdReader& file, const Problem& problem, int index, Real3 origin,
                std::uint64_t first_id);

  std::uint64_t size() const { return size_; }
  /// Relocated, and moved along their velocity to half a step of the case after it.
  std::vector<ParticleRecord> read(std::uint64_t first, std::uint64_t count) const;

  /// What the file's layout says otherwise than the case.
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// What the values read so far say otherwise, of q/m and of speed; each is empty if nothing.
  const std::array<std::string, 2>& doubts() const { return doubts_; }

 private:
  /// A component that describes one real particle, or a constant if the file lacks it.
  struct Column {
    std::optional<RecordComponent> stored;
    double fallback = 0;
    double weighting_power = 0;  ///< of the weighting that the stored values include

    std::vector<double> read(const h5::Slab& slab, const std::vector<double>& weighting) const;
  };

  Column column(const std::string& record, const std::string& component, double unit, double fallback) const;
  double weighting_unit() const;
  void doubt(double charge_to_mass, double speed) const;
  void place(ParticleRecord& particle, Real3 position) const;
  [[noreturn]] void refuse(const std::string& problem) const;

  const OpenPmdReader& file_;
  const Problem& problem_;
  int index_;
  h5::Object group_;
  Real3 origin_;
  std::uint64_t first_id_;
  std::uint64_t size_ = 0;
  double time_to_go_ = 0;
  bool has_gamma_ = false;     ///< the file's momentum is gamma m v
  double weighting_unit_ = 1;  ///< the stored weighting of one real particle
  std::array<Column, 3> position_, offset_, momentum_;
  Column weighting_, charge_, mass_;
  std::vector<std::string> warnings_;
  mutable std::array<std::string, 2> doubts_;
};

}  // namespace semipic
