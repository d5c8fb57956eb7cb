// The whole `semipic` program, for a `main` that adds its own entries: run_cli(argc, argv, catalog()).
#pragma once

#include "experiments/app/cli/cli.hpp"
#include "strategies/catalog.hpp"
