// Must not compile, and the compiler must say what is missing.
#include <tracking/hit_source.hpp>
#include <vector>

struct Cluster {
  float x, y, z;
};

void run(const trellis::HitSource auto& hits);

int main() { run(std::vector<Cluster>{}); }
