#include <io/errors.hpp>
#include <simulate/hepmc.hpp>

#ifndef TRELLIS_WITH_HEPMC3

std::vector<trellis::Collision> trellis::simulation::read_hepmc(const std::filesystem::path& file,
                                                                std::int64_t /*most*/, const Geometry& /*geometry*/) {
  throw io::InputError{file,
                       "cannot be read, since Trellis was built without HepMC3; install that library (libhepmc3-dev "
                       "on Debian, hepmc3 on conda-forge), and build Trellis again"};
}

#else

#include <HepMC3/GenEvent.h>
#include <HepMC3/GenParticle.h>
#include <HepMC3/GenVertex.h>
#include <HepMC3/ReaderAscii.h>
#include <HepMC3/ReaderAsciiHepMC2.h>
#include <fmt/format.h>
#include <io/limits.hpp>
#include <io/line_reader.hpp>
#include <io/messages.hpp>
#include <io/text.hpp>
#include <map>
#include <simulate/particle.hpp>
#include <simulate/room.hpp>
#include <sstream>

namespace trellis::simulation {
namespace {

/// Hands the library one event at a time. On its own it reads no gzip, names no line, and takes a file that was cut
/// short for a whole one.
class EventFile {
 public:
  explicit EventFile(const std::filesystem::path& file) : lines_{file} {
    for (advance(); line_ && !line_->ends_with("-START_EVENT_LISTING"); advance()) {
      if (lines_.number() > io::limits::lines_above_header) break;
    }
    if (line_ == "HepMC::Asciiv3-START_EVENT_LISTING") {
      reader_ = std::make_unique<HepMC3::ReaderAscii>(text_);
    } else if (line_ == "HepMC::IO_GenEvent-START_EVENT_LISTING") {
      reader_ = std::make_unique<HepMC3::ReaderAsciiHepMC2>(text_);
    } else {
      throw io::InputError{file, "is not a text file of HepMC3 or HepMC2: it does not start an event listing"};
    }
  }

  /// Returns false after the last.
  bool read(HepMC3::GenEvent& event) {
    constexpr std::size_t most_bytes = std::size_t{1} << 30;  // of an event; a central Pb-Pb collision has 20 MB
    std::string text;
    std::size_t particles = 0;
    first_line_ = 0;
    for (; line_ && !(first_line_ > 0 && starts_event()); advance()) {
      if (starts_event()) first_line_ = lines_.number();
      if (!line_->empty()) is_closed_ = line_->ends_with("-END_EVENT_LISTING");
      if (line_->starts_with("U ")) {
        text += units_line();
      } else if (!line_->empty() && !line_->starts_with("HepMC::")) {
        text.append(*line_).push_back('\n');
      }
      if (line_->starts_with("P ")) ++particles;
      if (text.size() > most_bytes) fail("is longer than the limit of 1 GB");
    }
    if (!line_ && !is_closed_)
      throw io::InputError{lines_.path(), lines_.number(), "is cut short: it does not end its event listing"};
    if (first_line_ == 0) return false;
    text_.clear();
    text_.str(text + "E");  // the library reads up to the next event
    // Some of its releases make up the particles that an event announces but lacks.
    if (!reader_->read_event(event) || reader_->failed() || event.particles().size() != particles)
      fail("is damaged: the HepMC3 library cannot read all of it");
    return true;
  }

  /// For the last event read.
  [[noreturn]] void fail(const std::string& cause) const {
    throw io::InputError{lines_.path(), first_line_, "the event that starts here " + cause};
  }

 private:
  void advance() {
    line_ = lines_.next();
    if (line_) line_ = io::trim(*line_);
  }
  [[nodiscard]] bool starts_event() const { return line_->starts_with("E "); }

  /// In the library's spelling. It would take any other unit for GeV or cm.
  [[nodiscard]] std::string units_line() const {
    std::string line{line_.value_or("")}, key, momentum, length;
    std::ranges::transform(line, line.begin(), [](unsigned char letter) { return std::toupper(letter); });
    std::istringstream{line} >> key >> momentum >> length;
    if ((momentum != "GEV" && momentum != "MEV") || (length != "MM" && length != "CM"))
      throw io::InputError{lines_.path(), lines_.number(), "the units must be GEV or MEV, and MM or CM"};
    return fmt::format("U {} {}\n", momentum, length);
  }

  io::LineReader lines_;
  std::optional<std::string_view> line_;  ///< the first that is not used yet
  std::int64_t first_line_ = 0;           ///< of the event
  bool is_closed_ = false;
  std::istringstream text_;
  std::unique_ptr<HepMC3::Reader> reader_;
};

/// Neutrinos, photons, K0L and neutrons leave no hits in a simulator without interactions.
bool is_invisible(int pdg) { return std::ranges::count(std::array{12, 14, 16, 22, 130, 2112}, std::abs(pdg)) > 0; }

/// In mm or GeV. GenEvent::set_units would leave out the event's own position.
template <class Unit>
Vector spatial_part(HepMC3::FourVector vector, Unit given, Unit wanted) {
  HepMC3::Units::convert(vector, given, wanted);
  return {vector.x(), vector.y(), vector.z()};
}

/// Counts the particles that it leaves out, by their PDG code.
Collision to_collision(const HepMC3::GenEvent& event, std::map<int, std::int64_t>& left_out) {
  constexpr int final_state = 1;  // a particle's status
  const auto in_mm = [&](const HepMC3::FourVector& point) {
    return spatial_part(point, event.length_unit(), HepMC3::Units::MM);
  };
  const Vector centre = in_mm(event.vertices().empty() ? event.event_pos() : event.vertices().front()->position());
  Collision collision{to_triple(centre)};
  for (const HepMC3::ConstGenParticlePtr& particle : event.particles()) {
    if (particle->status() != final_state || is_invisible(particle->pid())) continue;
    if (!find_species(particle->pid())) {
      ++left_out[std::abs(particle->pid())];
      continue;
    }
    const HepMC3::ConstGenVertexPtr vertex = particle->production_vertex();
    const Vector origin = vertex && vertex->id() != 0 ? in_mm(vertex->position()) : centre;
    const Vector momentum = spatial_part(particle->momentum(), event.momentum_unit(), HepMC3::Units::GEV);
    collision.particles.push_back({particle->pid(), to_triple(momentum), to_triple(origin - centre)});
  }
  return collision;
}

bool is_sound(const Emission& emission) {
  return to_vector(emission.offset).allFinite() && std::isnormal(to_vector(emission.momentum).norm());
}

void warn_of(const std::map<int, std::int64_t>& left_out, const std::filesystem::path& file) {
  std::vector<std::string> counts;
  counts.reserve(left_out.size());
  for (const auto& [pdg, count] : left_out) counts.push_back(fmt::format("{} of PDG code {}", count, pdg));
  io::warn(fmt::format("{}: final particles that cannot be simulated are left out: {}; let the generator decay them",
                       file.string(), io::join(counts)));
}

}  // namespace

std::vector<Collision> read_hepmc(const std::filesystem::path& file, std::int64_t most, const Geometry& geometry) {
  EventFile events{file};
  std::vector<Collision> collisions;
  std::map<int, std::int64_t> left_out;
  double particles = 0;
  while (std::ssize(collisions) < most) {
    HepMC3::GenEvent event;
    if (!events.read(event)) break;
    const Collision& collision = collisions.emplace_back(to_collision(event, left_out));
    if (!std::ranges::all_of(collision.particles, is_sound))
      events.fail("has a charged particle at rest, or with a number that is not finite");
    require_room_for_particles(particles += static_cast<double>(1 + collision.particles.size()), geometry);
  }
  if (collisions.empty() && most > 0) throw io::InputError{file, "has no events"};
  if (!left_out.empty()) warn_of(left_out, file);
  return collisions;
}

}  // namespace trellis::simulation

#endif
