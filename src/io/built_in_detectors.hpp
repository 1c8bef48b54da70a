#pragma once

#include <geometry/geometry.hpp>
#include <string>
#include <vector>

namespace trellis::io {

/// The default numbers of every built-in detector, and of the user's own if it was compiled in.
std::vector<Geometry> built_in_detectors();

/// The built-in detector of that name, or else the one in that file or sample folder.
Geometry load_detector(const std::string& name_or_file);

/// The same, but a built-in detector that knows its modules lists them too.
Geometry load_detector_with_modules(const std::string& name_or_file);

}  // namespace trellis::io
