#include "lib/io/particle_pieces.hpp"

#include <algorithm>

namespace semipic {

std::uint64_t pieces_of(const Particles& particles) {
  return (particles.size + particles_per_piece - 1) / particles_per_piece;
}

std::vector<ParticleRecord> download_piece(const Particles& particles, std::uint64_t number) {
  const std::uint64_t first = number * particles_per_piece;
  return particles.download(first, std::min(particles_per_piece, particles.size - first));
}

void distribute_particles(const Context& context, std::uint64_t total, const ReadParticles& read,
                          Particles& particles) {
  const Communicator& communicator = context.communicator();
  // Contiguous shares of a list that is ordered in space spread each round's arrivals over the ranks.
  const std::uint64_t share = (total + communicator.size() - 1) / communicator.size();
  const std::uint64_t begin = std::min(total, share * communicator.rank());
  const std::uint64_t end = std::min(total, begin + share);
  for (std::uint64_t done = 0; done < share; done += particles_per_piece) {
    const std::uint64_t first = std::min(end, begin + done);
    const Array<ParticleRecord> piece(context.exec(),
                                      read(first, std::min(particles_per_piece, end - first)));
    const RecordSpan records{piece.data(), piece.size()};
    context.migration().begin(records);
    particles.add(records);
    particles.add(context.migration().finish());
    context.exec().synchronize();
  }
}

}  // namespace semipic
