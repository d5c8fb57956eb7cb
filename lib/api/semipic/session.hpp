// Stepping a run from a program: Session, Stage, the catalog to give it, and MpiSession for several ranks.
#pragma once

#include "lib/comm/mpi_session.hpp"
#include "lib/run/session.hpp"
#include "strategies/catalog.hpp"
