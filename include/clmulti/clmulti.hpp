// The whole interface, but for the optional <clmulti/mpi.hpp>.
#pragma once

#include <clmulti/error.hpp>
#include <clmulti/runtime.hpp>
