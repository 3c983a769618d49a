#ifndef HONE_CORE_SEARCH_RECORDED_SPACE_H_
#define HONE_CORE_SEARCH_RECORDED_SPACE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/search/searcher.h"
#include "core/space/space.h"

namespace hone {

// Candidates whose times have already been measured.
struct RecordedSpace {
  struct Entry {
    int row = 0;                    // The position among the file's data rows, from 0.
    std::optional<double> seconds;  // Absent if the candidate failed.
  };

  // Requires a candidate of `spaces`.
  const Entry& ResultOf(const Candidate& candidate) const;

  // One space for each strategy. Strategies, parameters, values and choices are sorted, so that the
  // order of a file's rows and columns tells a searcher nothing.
  std::vector<Space> spaces;
  std::vector<std::vector<Entry>> results;  // For each space, in the order of Space::At().
  double best_seconds = 0;
};

// The limit to give ReadTextFile() for a file of recorded results.
inline constexpr int64_t kMaxRecordedBytes = int64_t{512} << 20;

// Parses a file's bytes as CSV or T4, whichever they hold; see docs/reference/exchange.md. At least
// one row must have a time. Errors name `file_name`, the line and the cause.
absl::StatusOr<RecordedSpace> ParseRecordedSpace(const std::string& file_name, std::string bytes);

// Returns history for another search: up to kModelledPastTrials rows of each strategy, which are
// the fastest rows and a spread of the others.
PastStudy ToPastStudy(const RecordedSpace& recorded);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_RECORDED_SPACE_H_
