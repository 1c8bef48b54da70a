#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <functional>
#include <geometry/envelope.hpp>
#include <geometry/geometry.hpp>
#include <span>
#include <string>
#include <tracking/describe.hpp>
#include <tracking/hit.hpp>
#include <tracking/result.hpp>
#include <tracking/settings.hpp>
#include <unordered_map>
#include <vector>

/// A calibration, and how it changes a geometry. calibrate.hpp measures one. Manual: docs/calibration.md.
namespace trellis {

/// What a Calibration holds for one layer.
struct LayerCalibration {
  LayerKind kind = LayerKind::barrel;
  float position = 0;     ///< as drawn; with the kind, it tells the detector from others
  double time_shift = 0;  ///< ns; added to Layer::frame_offset
};

/// What a Calibration holds for one module: how far it is from its drawing, and whether it gives hits.
struct ModuleCalibration {
  std::uint64_t id = 0;
  int layer = 0;
  std::array<float, 3> centre{};  ///< as drawn
  Alignment alignment{};
  bool silent = false;            ///< it gave no hit where it should have, and so counts as dead
  std::array<float, 3> u{}, v{};  ///< its axes as drawn; 0 if they are not known
};

/// What data have shown of a detector, beyond its drawing.
struct Calibration {
  std::string detector{};  ///< its name, for messages
  Beam beam{};
  std::vector<LayerCalibration> layers{};
  std::vector<ModuleCalibration> modules{};  ///< all of the detector's, or none
  std::vector<Pixel> hot_pixels{};           ///< their `module` is an index in `modules`
  /// What the weak modes leave unknown of a typical track at the beam, by Parameter. No chi2 shows it.
  std::array<float, 5> track_errors{};
};

/// The calibration that leaves a geometry as it is.
inline Calibration calibration_of(const Geometry& geometry) {
  Calibration calibration{.detector = geometry.name, .beam = geometry.beam, .hot_pixels = geometry.hot_pixels};
  for (const Layer& layer : geometry.layers) calibration.layers.push_back({layer.kind, layer.position});
  for (const Module& module : geometry.modules)
    calibration.modules.push_back(
        {module.id, module.layer, module.centre, module.alignment, false, module.u, module.v});
  return calibration;
}

namespace detail {

/// The index in a geometry of each module of a calibration. Throws std::invalid_argument for another detector.
inline std::vector<int> match_detector(const Geometry& geometry, const Calibration& calibration) {
  // These allow for a file that was saved with fewer digits.
  constexpr float layer_tolerance = 0.1F, module_tolerance = 0.01F;  // mm
  constexpr float axis_tolerance = 1e-3F;                            // rad
  using Vector = std::array<float, 3>;
  const auto agree = [](const Vector& one, const Vector& other, float tolerance) {
    return std::ranges::equal(one, other, [&](float a, float b) { return std::abs(a - b) <= tolerance; });
  };
  const auto refuse = [&](const std::string& cause) {
    throw std::invalid_argument("the calibration is of another detector, '" + calibration.detector + "': " + cause);
  };
  const auto compare_counts = [&](std::size_t own, std::size_t other, const std::string& what) {
    if (own != other) refuse("it has " + std::to_string(own) + " " + what + ", not " + std::to_string(other));
  };
  compare_counts(calibration.layers.size(), geometry.layers.size(), "layers");
  for (std::size_t i = 0; i < geometry.layers.size(); ++i) {
    const Layer& layer = geometry.layers[i];
    if (calibration.layers[i].kind != layer.kind ||
        !(std::abs(calibration.layers[i].position - layer.position) <= layer_tolerance))
      refuse("its layer " + std::to_string(i) + " lies elsewhere");
  }
  if (calibration.modules.empty()) return {};
  compare_counts(calibration.modules.size(), geometry.modules.size(), "modules");
  std::unordered_map<std::uint64_t, int> unmatched;
  for (int i = 0; i < std::ssize(geometry.modules); ++i) unmatched[geometry.modules[i].id] = i;
  std::vector<int> indices;
  for (const ModuleCalibration& own : calibration.modules) {
    const auto found = unmatched.extract(own.id);
    if (found.empty()) refuse("its module " + std::to_string(own.id) + " is unknown");
    const Module& module = geometry.modules[indices.emplace_back(found.mapped())];
    if (own.layer != module.layer || !agree(own.centre, module.centre, module_tolerance))
      refuse("its module " + std::to_string(own.id) + " is drawn elsewhere");
    if (own.u != Vector{} && !(agree(own.u, module.u, axis_tolerance) && agree(own.v, module.v, axis_tolerance)))
      refuse("its module " + std::to_string(own.id) + " is drawn with other axes");
  }
  return indices;
}

/// Widens a layer's envelope, which bounds the search for hits, to a module's true place.
inline void enclose_aligned(Layer& layer, Module module) {
  const auto& [shift, rotation, error_u, error_v] = module.alignment;
  for (std::array<float, 3>* const axis : {&module.u, &module.v}) {
    const auto [x, y, z] = *axis;
    *axis = {x + rotation[1] * z - rotation[2] * y, y + rotation[2] * x - rotation[0] * z,
             z + rotation[0] * y - rotation[1] * x};
  }
  for (int i = 0; i < 3; ++i) module.centre[i] += shift[i];
  enclose(layer, module);
}

}  // namespace detail

/// The geometry to reconstruct with. Throws std::invalid_argument, naming the difference, if the calibration is of
/// another detector.
inline Geometry calibrated(Geometry geometry, const Calibration& calibration) {
  const std::vector<int> indices = detail::match_detector(geometry, calibration);
  geometry.beam = calibration.beam;
  for (std::size_t i = 0; i < geometry.layers.size(); ++i)
    geometry.layers[i].frame_offset += calibration.layers[i].time_shift;
  for (std::size_t i = 0; i < indices.size(); ++i) {
    Module& module = geometry.modules[indices[i]];
    module.alignment = calibration.modules[i].alignment;
    module.dead = module.dead || calibration.modules[i].silent;
    if (module.alignment != Alignment{}) detail::enclose_aligned(geometry.layers[module.layer], module);
  }
  std::vector<Pixel>& hot = geometry.hot_pixels;
  for (const Pixel& pixel : calibration.hot_pixels) {
    detail::require(pixel.module >= 0 && pixel.module < std::ssize(indices), "a hot pixel is on no module");
    const Module& module = geometry.modules[indices[pixel.module]];
    if (pixel.column >= module.columns() || pixel.row >= module.rows()) {
      throw std::invalid_argument("the hot pixel at col " + std::to_string(pixel.column) + ", row " +
                                  std::to_string(pixel.row) + " lies beyond module " + std::to_string(module.id));
    }
    hot.push_back({indices[pixel.module], pixel.column, pixel.row});
  }
  std::ranges::sort(hot);
  hot.erase(std::unique(hot.begin(), hot.end()), hot.end());
  validate(geometry);
  return geometry;
}

/// Throws std::invalid_argument unless one calibration can be measured on the samples of both.
inline void require_same_detector(const Geometry& first, const Geometry& other) {
  detail::match_detector(other, calibration_of(first));
  detail::require(std::ranges::equal(first.modules, other.modules, {}, &Module::id, &Module::id),
                  "all samples of a calibration must list the same modules, in the same order");
  constexpr float beam_tolerance = 0.01F;  // mm; allows for a file that was saved with fewer digits
  const Beam &own = first.beam, &beam = other.beam;
  for (const float z : {own.z - own.sigma_z, own.z + own.sigma_z}) {
    const float x = own.x + own.slope_x * (z - own.z) - (beam.x + beam.slope_x * (z - beam.z));
    const float y = own.y + own.slope_y * (z - own.z) - (beam.y + beam.slope_y * (z - beam.z));
    detail::require(std::hypot(x, y) <= beam_tolerance,
                    "a calibration has one beam, but the samples give different beams");
  }
}

/// Adds what the weak modes leave unknown to the covariances at the beam, for tracks from the calibrated geometry.
inline void add_track_errors(std::span<Track> tracks, const Calibration& calibration) {
  for (Track& track : tracks) {
    for (int i = 0; const float error : calibration.track_errors) {
      track.at_beam.covariance[triangle_index(i, i)] += error * error;
      ++i;
    }
  }
}

/// Hits as drawn, with unique ids, and the detector that took them. Samples may differ in field, frames and dead parts.
struct CalibrationSample {
  Geometry geometry{};
  std::span<const Hit> hits{};
};

/// The options of `calibrate`.
struct CalibrationSettings {
  Settings tracker{};         ///< for finding the tracks to which the detector is fitted
  float uncertainty = 0.3F;   ///< mm; about the most by which sensors may be out of place, as a standard deviation
  float min_pt = 0.2F;        ///< GeV; softer tracks scatter too much to tell anything
  int most_tracks = 200'000;  ///< the stiffest are kept; each takes about 4 kB
};

/// Throws std::invalid_argument, naming the setting, if one is impossible.
inline void validate(const CalibrationSettings& settings) {
  constexpr float least_uncertainty = 1e-3F, largest_uncertainty = 5;  // mm; beyond it no track stands out
  detail::require(settings.uncertainty >= least_uncertainty && settings.uncertainty <= largest_uncertainty,
                  "the calibration's uncertainty must be from 0.001 to 5 mm");
  detail::require(settings.min_pt >= 0 && detail::finite(settings.min_pt),
                  "the calibration's min_pt must be 0 or more");
  detail::require(settings.most_tracks >= 1, "the calibration's most_tracks must be at least 1");
  validate(settings.tracker);
}

/// Where a group or a module was found, about its own centre and against that of the detector. The errors include
/// those of the weak modes.
struct Placement {
  std::int64_t id = 0;  ///< Module::group, or the module's index
  int layer = 0;
  std::int64_t hits = 0;  ///< on the tracks of the last round
  bool fitted = false;    ///< whether it has parameters of its own, or only moves with what holds it
  std::array<float, 3> centre{};
  std::array<float, 3> shift{}, shift_error{};        ///< mm
  std::array<float, 3> rotation{}, rotation_error{};  ///< rad
};

/// A deformation of the whole detector. Its size is the root mean square of the modules' displacements.
struct Deformation {
  std::string name{};
  float error = 0;        ///< mm; of its size
  float prior_share = 0;  ///< of that error's square; more tracks would only lower the rest

  /// Whether it is held by the priors more than by the tracks.
  [[nodiscard]] bool is_weak() const { return 2 * prior_share > 1; }
};

/// The unbiased residuals of a layer along one axis, for the same tracks before and after the calibration.
struct ResidualHistogram {
  static constexpr int bins = 100;

  int layer = 0;
  char axis = 'u';
  float reach = 0;                          ///< mm; the bins span this much on either side of 0
  float width_before = 0, width_after = 0;  ///< mm; what 68% of the residuals stay within
  std::array<std::int64_t, bins> before{}, after{};
};

/// One turn of finding tracks and fitting the detector to them.
struct CalibrationRound {
  float added_error = 0;  ///< mm; to every hit
  std::int64_t tracks = 0, vertices = 0;
  double chi2 = 0;  ///< the tracks' median, per degree of freedom
  double step = 0;  ///< by which the parameters then moved, in their errors
};

/// What `calibrate` returns: the calibration, its errors, and the figures by which to judge it.
struct CalibrationReport {
  Calibration calibration{};
  Beam given_beam{};
  Beam beam_error{};  ///< against the aligned detector; 0 for what the tracks could not measure
  bool converged = false;
  std::vector<Placement> groups{}, modules{};  ///< empty if the modules were left as drawn
  std::vector<Deformation> deformations{};
  std::vector<ResidualHistogram> residuals{};
  std::vector<CalibrationRound> rounds{};
  std::vector<std::string> warnings{};
};

/// A hit minus the track that is fitted without it, along its sensor's u and v.
struct HitResidual {
  std::int64_t track = 0;  ///< index in Result::tracks
  std::uint64_t hit_id = 0;
  int layer = 0;
  int module = -1;                 ///< index in Geometry::modules
  float u = 0, v = 0;              ///< mm
  float sigma_u = 0, sigma_v = 0;  ///< mm; the errors of that difference
};

/// One track as Millepede II reads it: two arrays of the same length. Layout: docs/calibration.md#millepede.
struct MilleRecord {
  std::vector<float> values{};
  std::vector<std::int32_t> labels{};
};

/// The callbacks of for_each_residual: `residual` gets each hit, and `record` each track. Either may be empty.
struct ResidualVisitors {
  std::function<void(const HitResidual&)> residual{};
  std::function<void(const MilleRecord&)> record{};
};

}  // namespace trellis
