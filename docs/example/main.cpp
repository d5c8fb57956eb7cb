// Every semipic command, with one more strategy in the registry.
#include "experiments/app/cli/cli.hpp"
#include "serial_deposit.hpp"
#include "strategies/catalog.hpp"

int main(int argc, char** argv) {
  semipic::Registry registry = semipic::catalog();
  registry.deposits.push_back(semipic::deposit_serial());
  return semipic::run_cli(argc, argv, registry);
}
