// Moves particles between a rank's store and a file in pieces, so that the host holds few at a time.
#pragma once

#include <functional>

#include "lib/comm/context.hpp"
#include "lib/data/particles.hpp"

namespace semipic {

/// 20 MiB of records.
inline constexpr std::uint64_t particles_per_piece = std::uint64_t{1} << 18;

std::uint64_t pieces_of(const Particles& particles);
/// In storage order.
std::vector<ParticleRecord> download_piece(const Particles& particles, std::uint64_t number);

/// The relocated particles [first, first + count) of a list.
using ReadParticles = std::function<std::vector<ParticleRecord>(std::uint64_t first, std::uint64_t count)>;

/// Collective. Each rank reads a share of a list of `total` particles, and sends each to its owner.
void distribute_particles(const Context& context, std::uint64_t total, const ReadParticles& read,
                          Particles& particles);

}  // namespace semipic
