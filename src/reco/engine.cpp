#include <io/detector_file.hpp>
#include <reco/engine.hpp>

namespace trellis::reco {

Engine& EngineCache::engine_for(const Geometry& geometry) {
  std::string detector = io::format_detector(geometry);
  const bool has_maps = !geometry.field_map.tesla.empty() || !geometry.material_map.cells.empty();  // not in the text
  if (!engine_ || has_maps || detector != detector_ || geometry.modules != engine_->geometry().modules ||
      geometry.hot_pixels != engine_->geometry().hot_pixels) {
    clear();  // so that two never hold memory at once
    engine_ = find_layout(geometry)->make_engine(threads_, geometry, settings_);
    detector_ = std::move(detector);
  }
  return *engine_;
}

}  // namespace trellis::reco
