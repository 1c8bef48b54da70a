#include <algorithm>
#include <cctype>
#include <cerrno>
#include <cstdio>
#include <io/messages.hpp>
#include <numeric>
#include <system_error>
#include <utility>

namespace trellis::io {
namespace {

constexpr std::size_t longest_excerpt = 60;                  // keeps a message on one line
constexpr std::size_t most_typos = 2, letters_per_typo = 3;  // with more, unrelated names would match

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

void warn(const std::string& message) { std::fputs(("trellis: warning: " + message + "\n").c_str(), stderr); }

std::string excerpt(std::string_view text) {
  std::string shown{text.substr(0, longest_excerpt)};
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return "'" + shown + (text.size() > longest_excerpt ? "...'" : "'");
}

std::optional<std::string> closest(std::string_view word, const std::vector<std::string>& known) {
  std::optional<std::string> best;
  std::size_t fewest = std::min(most_typos, word.size() / letters_per_typo) + 1;
  for (const std::string& candidate : known) {
    if (word.size() > candidate.size() + most_typos) continue;
    if (const std::size_t typos = edit_distance(word, candidate); typos < fewest) {
      fewest = typos;
      best = candidate;
    }
  }
  return best;
}

std::string system_cause() { return std::generic_category().message(errno); }

}  // namespace trellis::io
