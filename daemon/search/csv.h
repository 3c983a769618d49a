#ifndef HONE_DAEMON_SEARCH_CSV_H_
#define HONE_DAEMON_SEARCH_CSV_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hone {

struct CsvRow {
  int line = 0;  // Where the row starts, from 1.
  std::vector<std::string> cells;
};

// Splits UTF-8 text into rows of trimmed cells, quoted as in RFC 4180. Skips a byte order mark and
// rows with only empty cells. Errors name `file_name` and the line.
absl::StatusOr<std::vector<CsvRow>> ParseCsv(const std::string& file_name, const std::string& text,
                                             char separator);

}  // namespace hone

#endif  // HONE_DAEMON_SEARCH_CSV_H_
