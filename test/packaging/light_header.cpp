// Compiled without the headers of Kokkos on the search path. compile_budget.py measures it.
#include <geometry/its2.hpp>
#include <tracking/compiled_tracker.hpp>
