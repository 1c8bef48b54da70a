#pragma once

namespace trellis::command {

/// The whole command, for the program and for the Python package. Returns the exit status. A process can call it only
/// once, since it starts and ends Kokkos.
int run(int argc, const char* const* argv);

}  // namespace trellis::command
