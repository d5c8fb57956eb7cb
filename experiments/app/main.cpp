// The semipic program: the command line over the strategies that ship with it.
#include <semipic/cli.hpp>

int main(int argc, char** argv) { return semipic::run_cli(argc, argv, semipic::catalog()); }
