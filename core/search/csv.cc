#include "core/search/csv.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "core/base/status.h"
#include "core/expr/lexer.h"
#include "core/expr/value.h"

namespace hone {
namespace {

namespace x3 = boost::spirit::x3;
using TextIterator = std::string::const_iterator;

constexpr size_t kMaxColumns = 16384;  // A spreadsheet has this many.

// Reads one row and its line end, and moves `position` past them.
bool ParseRow(TextIterator& position, TextIterator end, char separator,
              std::vector<std::string>& cells) {
  const auto quoted = x3::rule<struct Quoted, std::string>() =
      *x3::lit(' ') >> '"' >> *(~x3::char_('"') | ('"' >> x3::char_('"'))) >> '"' >> *x3::lit(' ');
  const auto plain = x3::rule<struct Plain, std::string>() =
      *(x3::char_ - x3::lit(separator) - '"' - '\n');
  do {
    std::string cell;
    if (!x3::parse(position, end, quoted, cell)) {
      cell.clear();
      x3::parse(position, end, plain, cell);
    }
    cells.emplace_back(absl::StripAsciiWhitespace(cell));
  } while (cells.size() <= kMaxColumns && x3::parse(position, end, x3::lit(separator)));
  return x3::parse(position, end, x3::eol | x3::eoi);
}

}  // namespace

absl::StatusOr<CsvTable> CsvTable::Parse(const std::string& file_name, const std::string& text,
                                         char separator) {
  constexpr const char* kNoBreakSpace = "\xC2\xA0";
  const std::string plain = absl::StrReplaceAll(text, {{kNoBreakSpace, " "}});
  CsvTable table;
  table.text_.reserve(plain.size());
  size_t cell_count = 0;
  int line = 1;
  for (TextIterator position = plain.begin(); position != plain.end();) {
    const TextIterator start = position;
    std::vector<std::string> cells;
    const bool whole = ParseRow(position, plain.end(), separator, cells);
    cell_count += cells.size();
    if (cells.size() > kMaxColumns || cell_count > kMaxCells) {
      return Invalid(file_name, ":", line, ": a file may have at most ", kMaxColumns,
                     " columns and ", kMaxCells, " cells");
    }
    if (!whole) {
      return Invalid(file_name, ":", line, ": stray or unclosed quote in cell ", cells.size());
    }
    if (!std::ranges::all_of(cells, &std::string::empty)) {
      table.rows_.push_back({line, static_cast<uint32_t>(table.borders_.size() - 1),
                             static_cast<uint32_t>(cells.size())});
      for (const std::string& cell : cells) table.borders_.push_back((table.text_ += cell).size());
    }
    line += static_cast<int>(std::count(start, position, '\n'));
  }
  return table;
}

std::vector<std::string> CsvTable::Row(size_t row) const {
  std::vector<std::string> cells(rows_[row].cell_count);
  for (size_t column = 0; column < cells.size(); ++column) cells[column] = Cell(row, column);
  return cells;
}

std::string CsvTable::Cell(size_t row, size_t column) const {
  if (column >= rows_[row].cell_count) return "";
  const size_t cell = rows_[row].first_cell + column;
  return text_.substr(borders_[cell], borders_[cell + 1] - borders_[cell]);
}

bool IsPlainWord(const std::string& text) {
  double number = 0;  // A word such as NaN is a number.
  return expr::IsIdentifier(text) && !absl::SimpleAtod(text, &number);
}

std::string CsvCell(const std::string& text) {
  const expr::Value value = expr::Value::FromText(text);
  if (IsPlainWord(text) || (value.is_number() && value.Text() == text)) return text;
  return absl::StrCat("\"'", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

std::string CellText(const std::string& cell) {
  return cell.substr(cell.starts_with('\'') ? 1 : 0);
}

}  // namespace hone
