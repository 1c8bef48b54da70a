#include <fmt/format.h>

#include <geometry/alice3.hpp>
#include <geometry/cms.hpp>
#include <geometry/epic.hpp>
#include <geometry/its2.hpp>
#include <geometry/its2_mft.hpp>
#include <geometry/its2_modules.hpp>
#include <geometry/its3.hpp>
#include <geometry/trackml.hpp>
#include <io/built_in_detectors.hpp>
#include <io/detector_file.hpp>
#include <io/errors.hpp>
#include <io/messages.hpp>
#include <io/text.hpp>
#include <user_detector.hpp>

namespace trellis::io {
namespace {

/// The user's detector need not have default numbers.
template <class... Detectors>
std::vector<Geometry> geometries_of() {
  std::vector<Geometry> geometries;
  const auto add = [&]<class Detector>(Detector* /*unused*/) {
    if constexpr (requires { Detector::geometry(); }) geometries.push_back(Detector::geometry());
  };
  (add(static_cast<Detectors*>(nullptr)), ...);
  return geometries;
}

}  // namespace

std::vector<Geometry> built_in_detectors() {
  return geometries_of<Its2, Its2Mft, Its3, Alice3, Alice3Tof, Alice3Full, CmsPhase1, CmsPhase2, EpicSvt, TrackmlPixel,
                       Trackml, UserDetector>();
}

Geometry load_detector(const std::string& name_or_file) {
  std::vector<std::string> names;
  for (const Geometry& geometry : built_in_detectors()) {
    if (normal_name(geometry.name) == normal_name(name_or_file)) return geometry;
    names.push_back(geometry.name);
  }
  const std::filesystem::path path = name_or_file;
  if (!exists(path)) {
    throw InputError{path, fmt::format("is neither a file nor a built-in detector ({})", join(names))};
  }
  return read_detector(is_directory(path) ? path / "detector.json" : path);
}

Geometry load_detector_with_modules(const std::string& name_or_file) {
  return normal_name(name_or_file) == Its2::geometry().name ? its2_with_modules() : load_detector(name_or_file);
}

}  // namespace trellis::io
