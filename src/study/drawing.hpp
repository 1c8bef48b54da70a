#pragma once

#include <study/plot.hpp>
#include <study/study.hpp>

namespace trellis::study {

/// The layouts from the side and along the beam. What they all share is grey, and the rest has its layout's colour.
std::vector<Panel> layout_panels(const Study& study);

}  // namespace trellis::study
