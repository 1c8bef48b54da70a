#pragma once

#include <cinttypes>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <string>
#include <tracking/hit.hpp>
#include <vector>

/// Reads the hits of one of the bundled samples. Your own program has hits from elsewhere.
inline std::vector<trellis::Hit> read_hits(const std::string& sample) {
  const std::string command = "gzip -dc data/" + sample + "/hits.csv.gz | tail -n +2";
  const std::unique_ptr<FILE, int (*)(FILE*)> file{popen(command.c_str(), "r"), pclose};
  std::vector<trellis::Hit> hits;
  trellis::Hit hit;
  while (file && std::fscanf(file.get(), "%" SCNu64 ",%d,%" SCNd64 ",%f,%f,%f,%f", &hit.id, &hit.layer, &hit.frame,
                             &hit.x, &hit.y, &hit.z, &hit.alpha) == 7) {
    hits.push_back(hit);
  }
  if (hits.empty()) throw std::runtime_error("no hits in data/" + sample + "; run this from the project's root");
  return hits;
}
