#include "daemon/search/csv.h"

#include <algorithm>
#include <boost/spirit/home/x3.hpp>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "daemon/status/status.h"

namespace hone {
namespace {

namespace x3 = boost::spirit::x3;
using Position = std::string::const_iterator;

// Reads one row and its line end, and moves `position` past them.
bool ParseRow(Position& position, Position end, char separator, std::vector<std::string>& cells) {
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
  } while (x3::parse(position, end, x3::lit(separator)));
  return x3::parse(position, end, x3::eol | x3::eoi);
}

}  // namespace

absl::StatusOr<std::vector<CsvRow>> ParseCsv(const std::string& file_name, const std::string& text,
                                             char separator) {
  if (text.find('\0') != std::string::npos) {
    return Invalid(file_name, ":1: not UTF-8 text; save the file as \"CSV UTF-8\"");
  }
  constexpr const char* kByteOrderMark = "\xEF\xBB\xBF";
  constexpr const char* kNoBreakSpace = "\xC2\xA0";
  const std::string plain = absl::StrReplaceAll(
      text, {{kByteOrderMark, ""}, {kNoBreakSpace, " "}, {"\r\n", "\n"}, {"\r", "\n"}});
  std::vector<CsvRow> rows;
  int line = 1;
  for (Position position = plain.begin(); position != plain.end();) {
    const Position start = position;
    CsvRow row{.line = line};
    if (!ParseRow(position, plain.end(), separator, row.cells)) {
      return Invalid(file_name, ":", line, ": stray or unclosed quote in cell ", row.cells.size());
    }
    line += static_cast<int>(std::count(start, position, '\n'));
    if (!std::ranges::all_of(row.cells, &std::string::empty)) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace hone
