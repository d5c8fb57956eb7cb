// What the ranks of a job learn about their hardware.
#include "lib/comm/machines.hpp"

#include <unistd.h>

#include "lib/exec/memory_limit.hpp"
#include "tests/comm/ranks.hpp"
#include "tests/support/catch.hpp"

namespace semipic::test {
namespace {

Machine seeing(const std::vector<std::uint64_t>& cards) {
  Machine machine;
  machine.gpus = static_cast<int>(cards.size());
  machine.gpu_identities = cards;
  if (cards.empty()) machine.no_gpu_reason = "the driver is old";
  return machine;
}

TEST_CASE("Ranks count those that share their card, whichever cards they see", "[ranks]") {
  if (world().size() == 1) return;  // A lone rank does not count.
  const auto rank = static_cast<std::uint64_t>(world().rank());
  CHECK(common_machine(seeing({rank}), world()).gpu_sharers == 1);
  CHECK(common_machine(seeing({7}), world()).gpu_sharers == world().size());
  CHECK(common_machine(seeing({7, 9}), world()).gpu_sharers == (world().size() + 1 - world().rank() % 2) / 2);
}

TEST_CASE("One rank without a GPU takes it from all", "[ranks]") {
  const Machine common =
      common_machine(world().rank() == world().size() - 1 ? seeing({}) : seeing({7}), world());
  CHECK(common.gpus == 0);
  if (world().size() == 1) return;
  CHECK(common.gpu_is_unusable);
  CHECK(common.no_gpu_reason == "on rank " + std::to_string(world().size() - 1) + ", the driver is old");
}

TEST_CASE("A job's memory limit is found in any group above the process") {
  namespace fs = std::filesystem;
  const fs::path root = fs::temp_directory_path() / ("semipic_groups_" + std::to_string(getpid()));
  const auto write = [&](const fs::path& file, const char* text) {
    fs::create_directories((root / file).parent_path());
    std::ofstream(root / file) << text;
  };
  write("slurm/job/memory.max", "4000\n");
  write("slurm/job/step/memory.max", "max\n");
  write("memory/job/memory.limit_in_bytes", "3000\n");
  write("second", "0::/slurm/job/step\n");
  write("first", "5:cpu:/slurm/job\n4:memory:/job/step\n");
  CHECK(detail::control_group_limit(root / "second", root) == 4000);
  CHECK(detail::control_group_limit(root / "first", root) == 3000);
  fs::remove_all(root);
}

}  // namespace
}  // namespace semipic::test
