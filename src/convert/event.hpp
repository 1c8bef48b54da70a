#pragma once

#include <convert/convert.hpp>
#include <io/table_reader.hpp>
#include <map>

/// What the TrackML and ACTS formats share.
namespace trellis::convert {

/// The tables of one event, named like event000000001-hits.csv.gz.
class EventFiles {
 public:
  explicit EventFiles(const std::filesystem::path& path);

  [[nodiscard]] const std::filesystem::path& hits() const { return hits_; }
  [[nodiscard]] std::filesystem::path folder() const { return hits_.parent_path(); }
  [[nodiscard]] std::optional<std::filesystem::path> find(const std::string& table) const {
    return io::find_optional_table(folder(), prefix_ + table);
  }

 private:
  std::filesystem::path hits_;
  std::string prefix_;
};

/// Finds the layers of the built-in Trackml detector by their volume and layer ids.
class LayerNumbering {
 public:
  LayerNumbering();

  [[nodiscard]] const Geometry& geometry() const { return geometry_; }

  /// Sets the hit's layer, and turns its sensor as if u ran around the axis. Fails the table's row if there is no such
  /// layer, or the hit is not on it.
  void place(Hit& hit, int volume, int layer_id, const io::TableReader& table) const;

 private:
  Geometry geometry_;
  std::map<std::pair<int, int>, int> index_;
};

/// Reads the particles, and rebuilds the collisions from them.
void read_particles(const std::filesystem::path& file, LabelledSample& sample);

void mark_absent_layers(Conversion& conversion);

}  // namespace trellis::convert
