#include <sys/mman.h>

#include <algorithm>
#include <io/parallel.hpp>
#include <reco/frame_starts.hpp>
#include <reco/portion.hpp>

namespace trellis::reco {
namespace {

constexpr std::size_t surveyed_piece_hits = 1 << 13;  // half a block, so that few lie beside those that are needed

/// Without a vector's zeros, so that the pages are first touched by the threads that fill them.
Hit* allocate_hits(std::size_t count) {
  constexpr std::size_t huge_page = 2 << 20;  // bytes
  const std::size_t pages = io::count_pieces(count * sizeof(Hit), huge_page);
  void* const memory = std::aligned_alloc(huge_page, pages * huge_page);
  if (memory == nullptr) throw std::bad_alloc{};
#ifdef MADV_HUGEPAGE
  constexpr std::size_t fewest_pages = 8;  // with fewer, those that are partly used waste too large a share
  if (pages >= fewest_pages) madvise(memory, pages * huge_page, MADV_HUGEPAGE);
#endif
  return static_cast<Hit*>(memory);
}

}  // namespace

void Extent::add(const Extent& other) {
  *this = {std::min(first, other.first), std::max(last, other.last), layers | other.layers};
}

Portion::Portion(std::size_t capacity, const Geometry& geometry, int threads)
    : capacity_{capacity},
      room_{capacity / 2},
      layers_{geometry.layers},
      threads_{threads},
      storage_{allocate_hits(room_ + capacity), std::free} {}

void Portion::read(io::SampleReader& reader) {
  size_ = reader.read({storage_.get() + room_, capacity_});
  pieces_.resize(io::count_pieces(size_, surveyed_piece_hits));
  io::parallel_for(threads_, pieces_.size(), [&](std::size_t piece) {
    FrameStarts start_of{layers_};
    Extent extent;
    for (const Hit& hit : io::piece_of(hits(), piece, surveyed_piece_hits)) {
      const std::int64_t start = start_of(hit);
      extent.add({start, start, layer_bit(hit.layer)});
    }
    pieces_[piece] = extent;
  });
}

Extent Portion::extent() const {
  Extent whole;
  for (const Extent& piece : pieces_) whole.add(piece);
  return whole;
}

std::span<const Hit> Portion::after(std::span<const Hit> earlier) {
  Hit* const first = storage_.get() + room_ - earlier.size();
  std::ranges::copy(earlier, first);
  return {first, earlier.size() + size_};
}

void Portion::copy_from(std::int64_t time, std::vector<Hit>& to) const {
  FrameStarts start_of{layers_};
  for (std::size_t piece = 0; piece < pieces_.size(); ++piece) {
    const std::span<const Hit> own = io::piece_of(hits(), piece, surveyed_piece_hits);
    if (pieces_[piece].first >= time) {
      to.insert(to.end(), own.begin(), own.end());
    } else if (pieces_[piece].last >= time) {
      std::ranges::copy_if(own, std::back_inserter(to), [&](const Hit& hit) { return start_of(hit) >= time; });
    }
  }
}

}  // namespace trellis::reco
