#pragma once

#include <array>
#include <filesystem>
#include <study/study.hpp>

/// A study as text, as a page and as a folder.
namespace trellis::study {

using TableOfLayout = std::vector<Figures> LayoutFigures::*;
inline constexpr std::array<std::pair<const char*, TableOfLayout>, 3> tables{
    {{"summary", &LayoutFigures::summary},
     {"performance", &LayoutFigures::performance},
     {"acceptance", &LayoutFigures::acceptance}}};

/// The summary, for a terminal.
std::string text_report(const Study& study);

/// One page that needs no other file.
std::string html_report(const Study& study);

/// The page, the tables and the pictures, whole or not at all. It replaces an earlier study.
void write_study(const std::filesystem::path& destination, const Study& study);

}  // namespace trellis::study
