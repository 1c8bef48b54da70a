#pragma once

#include <convert/acts_surfaces.hpp>

/// The tables of one of ACTS's events.
namespace trellis::acts {

/// A measurement, or a true crossing that stands in for one.
struct Measurement {
  Hit hit{};  ///< with the id that it has in its event. Errors that the files do not tell are 0
  std::uint64_t surface = 0;
  bool oriented = false;  ///< whether its surface gave it its axes
  Barcode particle{};
  std::optional<Point> crossing{};
};

struct Cell {
  std::size_t measurement = 0;  ///< index
  std::array<int, 2> channel{};
  float charge = 0;
};

struct Event {
  std::vector<Measurement> measurements{};
  std::vector<Cell> cells{};
  std::map<Barcode, TrueParticle> particles{};  ///< without ids
  bool has_packed_barcodes = false;
};

/// Which tables are read. The first event decides, so that a later one that lacks a table is an error.
struct Contents {
  std::string crossings{};               ///< its name, or empty
  std::vector<std::string> particles{};  ///< their names, the fullest first; empty without truth
  bool measurements = false, cells = false;
  bool links = false;    ///< from the measurements to their crossings
  bool sensors = false;  ///< whether the surfaces hold any, and then they must hold all
};

Contents find_contents(const convert::EventFiles& first, const Surfaces& surfaces, std::vector<std::string>& notes);

Event read_event(const convert::EventFiles& files, const Contents& contents, const Surfaces& surfaces);

}  // namespace trellis::acts
