#pragma once

// All that is needed to define a detector type and to inspect its graphs.
#include <geometry/detector_type.hpp>
#include <geometry/graphs.hpp>
