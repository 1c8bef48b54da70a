// The only file that compiles the kernels. It takes most of the build's time, and seldom changes.
#include <geometry/its2.hpp>
#include <tracking/compiled_tracker_definition.hpp>

template class trellis::CompiledTracker<trellis::Its2>;
