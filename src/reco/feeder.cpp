#include <reco/feeder.hpp>
#include <reco/frame_starts.hpp>

namespace trellis::reco {

Feeder::Feeder(Engine& engine, const Geometry& geometry, const Conditions& conditions, bool limits_memory)
    : engine_{&engine},
      layers_{geometry.layers},
      uses_stream_{limits_memory || conditions.triggers || conditions.peripheral_triggers || conditions.vertices} {
  if (uses_stream_) engine.start_stream(conditions);
}

const Result& Feeder::feed(Portion& portion, std::int64_t closed_before) {
  if (uses_stream_) return own_result_ = engine_->feed(portion.hits(), closed_before);
  if (closed_before > cursor_.closed_before) return run_in_place(portion, closed_before);
  portion.copy_from(start_of_time, held_);  // a frame of many portions is indexed only once it is complete
  return own_result_;
}

/// The tracker also gets the hits of frames that are still open, which it leaves to a later part.
const Result& Feeder::run_in_place(Portion& portion, std::int64_t closed_before) {
  const bool fits = held_.size() <= portion.room();
  if (!fits) portion.copy_from(start_of_time, held_);
  cursor_.closed_before = closed_before;
  const Result& result = engine_->run(fits ? portion.after(held_) : held_, {.part = &cursor_});

  FrameStarts start_of{layers_};
  std::erase_if(held_, [&](const Hit& hit) { return start_of(hit) < cursor_.needed_from; });
  if (fits) portion.copy_from(cursor_.needed_from, held_);
  cursor_.from = cursor_.reached;
  cursor_.hits_seen = held_.size();
  return result;
}

}  // namespace trellis::reco
