#ifndef HONE_CORE_SEARCH_CSV_H_
#define HONE_CORE_SEARCH_CSV_H_

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hone {

// The most cells that a file of recorded results may hold, which bounds its memory.
inline constexpr size_t kMaxCells = size_t{1} << 23;

// A parsed CSV file. Its cells share one string, since a string each would take far more memory.
class CsvTable {
 public:
  // Splits `text` into rows of trimmed cells, quoted as in RFC 4180, and skips empty rows. `text`
  // comes from DecodeText() and is shorter than 4 GiB. Errors name `file_name` and the line.
  static absl::StatusOr<CsvTable> Parse(const std::string& file_name, const std::string& text,
                                        char separator);

  size_t row_count() const { return rows_.size(); }
  // Returns the line on which the row starts, counted from 1.
  int line(size_t row) const { return rows_[row].line; }
  std::vector<std::string> Row(size_t row) const;
  // Returns "" if the row has no such column.
  std::string Cell(size_t row, size_t column) const;

  void DropFirstRows(size_t count) {
    rows_.erase(rows_.begin(), rows_.begin() + static_cast<ptrdiff_t>(count));
  }

 private:
  struct RowCells {
    int line;
    uint32_t first_cell;
    uint32_t cell_count;
  };

  std::string text_;
  std::deque<uint32_t> borders_ = {0};  // Each cell lies between two consecutive offsets in text_.
  std::deque<RowCells> rows_;
};

// Whether `text` is an identifier in C that does not spell a number.
bool IsPlainWord(const std::string& text);

// Writes `text` as a cell that a spreadsheet neither runs nor converts. Anything but a number or a
// plain word gets an apostrophe in front.
std::string CsvCell(const std::string& text);
// Returns a parsed cell's text, without the apostrophe that CsvCell() adds.
std::string CellText(const std::string& cell);

}  // namespace hone

#endif  // HONE_CORE_SEARCH_CSV_H_
