#ifndef HONE_DAEMON_SEARCH_RECORDED_ROWS_H_
#define HONE_DAEMON_SEARCH_RECORDED_ROWS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "daemon/search/searcher.h"

namespace hone {

struct RecordedRow {
  int line = 0;
  // Names are in lower case, each number has one spelling, and empty cells are left out. Without a
  // strategy column, the strategy's name is empty.
  PastTrial trial;
};

// The data rows of a recorded space's CSV text, each checked by itself, in the file's order.
absl::StatusOr<std::vector<RecordedRow>> ParseRecordedRows(const std::string& file_name,
                                                           const std::string& csv_text);

}  // namespace hone

#endif  // HONE_DAEMON_SEARCH_RECORDED_ROWS_H_
