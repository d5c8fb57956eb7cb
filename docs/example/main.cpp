// Every semipic command, with more entries in the registry.
#include <semipic/cli.hpp>

#include "jacobi.hpp"
#include "lane_deposit.hpp"
#include "rms_speed.hpp"
#include "serial_deposit.hpp"

int main(int argc, char** argv) {
  semipic::Registry registry = semipic::catalog();
  registry.deposits.push_back(semipic::deposit_serial());
#ifdef SEMIPIC_WITH_GPU
  registry.deposits.push_back(semipic::deposit_lanes());
#endif
  registry.preconditioners.push_back(semipic::preconditioner_jacobi());
  registry.diagnostics.push_back(semipic::diagnostic_rms_speed());
  return semipic::run_cli(argc, argv, registry);
}
