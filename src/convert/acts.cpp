#include <fmt/format.h>
#include <algorithm>
#include <convert/acts_cells.hpp>
#include <convert/acts_conditions.hpp>
#include <convert/acts_layers.hpp>
#include <io/check_argument.hpp>
#include <io/limits.hpp>
#include <io/sample_formats.hpp>

namespace trellis {
namespace acts {
namespace {

/// Collects events as the frames of one sample, and then describes their detector.
class SampleBuilder {
 public:
  /// ACTS writes the detector beside the `earliest` event of a run, which need not be the `first` that is taken.
  SampleBuilder(const convert::EventFiles& earliest, const convert::EventFiles& first, const ActsOptions& options)
      : options_{options},
        surfaces_{read_surfaces(earliest, options.geometry, conversion_.notes)},
        contents_{find_contents(first, surfaces_, conversion_.notes)} {
    conversion_.has_truth = !contents_.particles.empty();
  }

  void add(const convert::EventFiles& files, bool is_only_event) {
    Event event = read_event(files, contents_, surfaces_);
    const std::uint64_t frame = conversion_.events.size();
    conversion_.events.push_back(files.number);
    keeps_barcodes_ = is_only_event && event.has_packed_barcodes;
    std::map<Barcode, std::uint64_t> ids = add_particles(event, frame);

    std::vector<std::size_t> places;  // in the sample, of each of the event's measurements
    for (Measurement& measurement : event.measurements) {
      places.push_back(measurements_.size());
      if (!is_chosen(measurement.surface)) {
        ++in_other_volumes_;
        continue;
      }
      measurement.hit.id += frame * ids_per_event;
      measurement.hit.frame = static_cast<std::int64_t>(frame);
      measurements_.push_back(measurement);
      if (!conversion_.has_truth) continue;
      const auto [entry, is_new] = ids.emplace(measurement.particle, 0);
      if (is_new) entry->second = new_id(measurement.particle);
      unlisted_particles_ += is_new ? 1 : 0;
      sample_.truth.push_back(entry->second);
    }
    for (const Cell& cell : event.cells) {
      if (is_chosen(event.measurements[cell.measurement].surface))
        cells_.push_back({places[cell.measurement], cell.channel, cell.charge});
    }
    if (std::max(measurements_.size(), cells_.size()) > io::limits::hits) {
      throw io::InputError{
          files.folder,
          fmt::format("has more than the limit of {} hits or cells; --events takes fewer", io::limits::hits)};
    }
  }

  /// Throws std::invalid_argument if the files describe no detector.
  Conversion finish() && {
    check_argument(!measurements_.empty(), in_other_volumes_ > 0 ? "there is no hit in the volumes that --volumes names"
                                                                 : "the events have no hits");
    if (in_other_volumes_ > 0) note(fmt::format("{} hits of other volumes are left out", in_other_volumes_));
    if (unlisted_particles_ > 0)
      note(fmt::format("{} particles with hits are in no table of particles, and are not scored", unlisted_particles_));

    Geometry& geometry = sample_.geometry;
    geometry.name = "acts";
    // The supports of other volumes stay, as passive surfaces.
    std::erase_if(surfaces_, [&](const auto& entry) { return entry.second.sensor && !is_chosen(entry.first); });
    const LayerIndex layers = add_layers(surfaces_, measurements_, geometry);
    add_material(surfaces_, layers, options_.x_over_x0, conversion_);
    add_hits(layers);
    add_cluster_sizes(cells_, sample_.hits);
    if (options_.cells) add_digits(cells_, sample_);
    convert::mark_absent_layers(conversion_);
    geometry.beam = measure_beam(sample_);
    geometry.bz = options_.bz ? *options_.bz : find_field();

    validate(geometry);
    const io::HitCheck check{geometry};
    for (const Hit& hit : sample_.hits) {
      if (!check.accepts(hit))
        throw std::invalid_argument{fmt::format("event {}: {}", conversion_.events[hit.frame], check.cause(hit))};
    }
    return std::move(conversion_);
  }

 private:
  void note(std::string text) { conversion_.notes.push_back(std::move(text)); }

  [[nodiscard]] bool is_chosen(std::uint64_t surface) const {
    return options_.volumes.empty() || std::ranges::count(options_.volumes, volume_field.of(surface)) > 0;
  }

  std::uint64_t new_id(const Barcode& barcode) {
    const std::uint64_t id = keeps_barcodes_ ? packed(barcode) : conversion_.barcodes.size() + 1;
    conversion_.barcodes[id] = barcode;
    return id;
  }

  /// Returns their ids in the sample, and that of noise.
  std::map<Barcode, std::uint64_t> add_particles(const Event& event, std::uint64_t frame) {
    std::map<Barcode, std::uint64_t> ids{{Barcode{}, 0}};
    const std::size_t first = sample_.particles.size();
    for (const auto& [barcode, given] : event.particles) {
      TrueParticle& particle = sample_.particles.emplace_back(given);
      particle.id = ids[barcode] = new_id(barcode);
      particle.vertex_id = frame * ids_per_event + barcode[primary_vertex];
      particle.primary = barcode[secondary_vertex] == 0 && barcode[generation] == 0;
    }
    convert::add_collisions(std::span{sample_.particles}.subspan(first), static_cast<std::int64_t>(frame),
                            sample_.vertices);
    return ids;
  }

  void add_hits(const LayerIndex& layers) {
    Geometry& geometry = sample_.geometry;
    const io::ModuleIndex modules{geometry.modules};
    bool lacks_errors = false;
    for (Measurement& measurement : measurements_) {
      Hit& hit = measurement.hit;
      hit.layer = layers.at(layer_of(measurement.surface));
      hit.module = modules.find(measurement.surface).value_or(-1);
      lacks_errors = lacks_errors || hit.sigma_u == 0;
      if (measurement.oriented) continue;
      const LayerKind kind = geometry.layers[hit.layer].kind;
      convert::face_axis(hit, kind);
      if (kind == LayerKind::disk) hit.sigma_u = convert::blurred_on_disk(hit.sigma_u, hit.sigma_v);
    }
    const std::size_t assumed = measure_errors(measurements_, geometry, options_.resolution);
    if (!contents_.measurements) {
      note(fmt::format("the hits are the true crossings, with errors of --resolution {} mm", options_.resolution));
    } else if (assumed > 0) {
      note(fmt::format("{} hits lack a variance, and have errors of --resolution {} mm", assumed, options_.resolution));
    } else if (lacks_errors) {
      note("hits that lack a variance have their volume's spread about the true crossings as errors");
    }
    for (const Measurement& measurement : measurements_) sample_.hits.push_back(measurement.hit);
    for (Layer& layer : geometry.layers) layer.sigma_u = layer.sigma_v = options_.resolution;
    convert::share_resolutions(sample_);
  }

  float find_field() {
    constexpr float usual_bz = 2;  // T, as in ACTS's examples
    const std::optional<float> measured = measure_field(sample_, measurements_);
    note(measured ? fmt::format("the true particles turn as in --bz {}, which is taken", *measured)
                  : fmt::format("nothing shows the field, so --bz {} is assumed", usual_bz));
    return measured.value_or(usual_bz);
  }

  const ActsOptions& options_;
  Conversion conversion_;
  LabelledSample& sample_ = conversion_.sample;
  Surfaces surfaces_;
  Contents contents_;
  std::vector<Measurement> measurements_;  ///< one for each hit
  std::vector<Cell> cells_;
  bool keeps_barcodes_ = false;  ///< as the particles' ids; they are unique only within an event
  std::size_t in_other_volumes_ = 0, unlisted_particles_ = 0;
};

}  // namespace
}  // namespace acts

Conversion convert_acts(const std::filesystem::path& path, const ActsOptions& options) {
  check_argument(std::isfinite(options.bz.value_or(0)), "--bz must be a finite number of T");
  check_argument(options.x_over_x0.value_or(0) >= 0 && options.x_over_x0.value_or(0) <= 1,
                 "--x-over-x0 must be from 0 to 1");
  check_argument(options.resolution > 0 && std::isfinite(options.resolution), "--resolution must be positive, in mm");
  check_argument(options.events != 0U, "--events must be at least 1");

  const std::vector<convert::EventFiles> all = convert::find_events(path, {"measurements", "simhits", "hits"});
  if (options.skip >= all.size())
    throw io::InputError{path, fmt::format("has {} events, so --skip {} leaves none", all.size(), options.skip)};
  const std::uint64_t left = all.size() - options.skip;
  const auto events = std::span{all}.subspan(options.skip, std::min(options.events.value_or(left), left));
  try {
    acts::SampleBuilder builder{all.front(), events.front(), options};
    for (const convert::EventFiles& event : events) builder.add(event, events.size() == 1);
    return std::move(builder).finish();
  } catch (const std::invalid_argument& error) {
    throw io::InputError{path, error.what()};
  }
}

}  // namespace trellis
