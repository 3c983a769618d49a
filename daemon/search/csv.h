#ifndef HONE_DAEMON_SEARCH_CSV_H_
#define HONE_DAEMON_SEARCH_CSV_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hone {

// The most that a file of recorded results may hold, which bounds the memory that it takes.
inline constexpr size_t kMaxCells = size_t{1} << 23;

struct CsvRow {
  int line = 0;  // Where the row starts, from 1.
  std::vector<std::string> cells;
};

// Splits UTF-8 text into rows of trimmed cells, quoted as in RFC 4180. Skips a byte order mark and
// rows with only empty cells. Errors name `file_name` and the line.
absl::StatusOr<std::vector<CsvRow>> ParseCsv(const std::string& file_name, const std::string& text,
                                             char separator);

// Whether `text` is like a name in C, and spells no number.
bool IsPlainWord(const std::string& text);

// `text` as a cell that a spreadsheet neither runs nor converts: unless it is a number or a plain
// word, it gets an apostrophe in front.
std::string CsvCell(const std::string& text);
// A parsed cell's text, without such an apostrophe.
std::string CellText(const std::string& cell);

}  // namespace hone

#endif  // HONE_DAEMON_SEARCH_CSV_H_
