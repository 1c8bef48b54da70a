#pragma once

#include <array>
#include <span>
#include <tracking/hit.hpp>
#include <tracking/result.hpp>

namespace trellis::reco {

/// The time at which a hit's frame starts. It remembers each layer's last frame, which neighbouring rows mostly share.
class FrameStarts {
 public:
  explicit FrameStarts(std::span<const Layer> layers) : layers_{layers} {
    for (std::size_t layer = 0; layer < layers.size(); ++layer) known_[layer] = {0, frame_time(layers[layer], 0).begin};
  }

  std::int64_t operator()(int layer, std::int64_t frame) {
    Frame& known = known_[layer];
    if (known.number != frame) known = {frame, frame_time(layers_[layer], frame).begin};
    return known.start;
  }
  std::int64_t operator()(const Hit& hit) { return (*this)(hit.layer, hit.frame); }

 private:
  struct Frame {
    std::int64_t number, start;
  };

  std::span<const Layer> layers_;
  std::array<Frame, max_layers> known_{};
};

}  // namespace trellis::reco
