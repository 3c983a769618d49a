#include "core/range/size_table.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <ranges>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/range/size_range.h"
#include "core/search/csv.h"

namespace hone {
namespace {

constexpr absl::string_view kSizePrefix = "size:";

// A table of numbers under a row of headings, which title rows may precede.
class NumberSheet {
 public:
  static absl::StatusOr<NumberSheet> Read(const std::string& file_name, const std::string& text) {
    absl::StatusOr<NumberSheet> best = ReadWith(file_name, text, ',');
    for (const char separator : {';', '\t', '|'}) {
      if (text.find(separator) == std::string::npos) continue;
      absl::StatusOr<NumberSheet> other = ReadWith(file_name, text, separator);
      if (other.ok() && other->headings_.size() > (best.ok() ? best->headings_.size() : 0)) {
        best = std::move(other);
      }
    }
    return best;
  }

  const std::vector<std::string>& headings() const { return headings_; }
  size_t row_count() const { return table_.row_count(); }

  template <typename... Pieces>
  absl::Status HeadingError(const Pieces&... pieces) const {
    return Invalid(file_name_, ":", heading_line_, ": ", pieces...);
  }

  template <typename... Pieces>
  absl::Status Error(size_t row, const Pieces&... pieces) const {
    return Invalid(file_name_, ":", table_.line(row), ": ", pieces...);
  }

  // Gives nothing for an empty cell. With `is_whole`, 1,024 and 1.024 can only mean 1024.
  absl::StatusOr<std::optional<double>> Number(size_t row, size_t column, bool is_whole) const {
    const std::string cell = CellText(table_.Cell(row, column));
    if (cell.empty()) return std::nullopt;
    const auto refuse = [&](const char* problem) {
      return Error(row, "\"", cell, "\" in column ", headings_[column], " ", problem);
    };
    std::string plain = absl::StrReplaceAll(cell, {{"'", " "}, {"\u202F", " "}});
    const std::vector<std::string> parts =
        absl::StrSplit(plain.substr(0, plain.find_first_of(".,")), ' ');
    if (!std::all_of(parts.begin() + 1, parts.end(),
                     [](const auto& part) { return part.size() == 3; })) {
      return refuse("must be one number");
    }
    std::erase(plain, ' ');
    const size_t last = plain.find_last_of(".,");
    if (last != std::string::npos) {
      const char mark = plain[last];
      const bool is_mixed = absl::StrContains(plain, mark == '.' ? "," : ".");
      const bool may_group = !is_mixed && plain.size() == last + 4 && plain[0] != '0' &&
                             plain.find(mark) <= 3 && absl::ascii_isdigit(plain[last + 1]) &&
                             absl::ascii_isdigit(plain[last + 2]);
      // A comma in a file that commas separate is no decimal mark, and a point there is one.
      bool groups = may_group && (plain.find(mark) != last ||
                                  (mark == ',' && separator_ == ',' && headings_.size() > 1));
      if (may_group && !groups && is_whole) groups = !plain.ends_with("000");
      if (may_group && !groups && (is_whole || mark == ',' || separator_ == ';') &&
          (mark == ',' || separator_ != ',' || headings_.size() == 1)) {
        return refuse("may have decimals or thousands; write it without a separator of thousands");
      }
      std::erase(plain, groups ? mark : mark == '.' ? ',' : '.');
      std::ranges::replace(plain, ',', '.');
    }
    double number = 0;
    if (!absl::SimpleAtod(plain, &number) || !(number >= 0 && number <= 0x1p53)) {
      return refuse("must be a number from 0 to 2**53");
    }
    if (is_whole && number != std::floor(number)) return refuse("must be a whole number");
    return number;
  }

  absl::StatusOr<int64_t> Size(size_t row, size_t column) const {
    HONE_ASSIGN_OR_RETURN(const std::optional<double> size, Number(row, column, /*is_whole=*/true));
    if (!size) return Error(row, "column ", headings_[column], " is empty");
    return static_cast<int64_t>(*size);
  }

  // Whether the column has words and no number, like the names of a model's layers.
  bool HoldsLabels(size_t column) const {
    bool has_text = false;
    for (size_t row = 0; row < row_count(); ++row) {
      const std::string cell = CellText(table_.Cell(row, column));
      if (!cell.empty() && !absl::ascii_isalpha(cell[0])) return false;
      has_text = has_text || !cell.empty();
    }
    return has_text;
  }

  absl::Status CheckWidth(size_t row) const {
    const std::vector<std::string> cells = table_.Row(row);
    for (size_t column = headings_.size(); column < cells.size(); ++column) {
      if (!cells[column].empty()) return Error(row, "the row has more cells than the header");
    }
    return absl::OkStatus();
  }

 private:
  static absl::StatusOr<NumberSheet> ReadWith(const std::string& file_name, const std::string& text,
                                              char separator) {
    NumberSheet sheet;
    sheet.file_name_ = file_name;
    sheet.separator_ = separator;
    HONE_ASSIGN_OR_RETURN(sheet.table_, CsvTable::Parse(file_name, text, separator));
    const auto is_filled = std::not_fn(&std::string::empty);
    const auto is_name = [](const std::string& cell) {
      return !cell.empty() && (absl::ascii_isalpha(cell[0]) || cell[0] == '_');
    };
    // The header is the widest row of names before the data ends, and the last of those if they
    // tie.
    std::optional<size_t> header;
    ptrdiff_t most_names = 1;
    for (size_t row = 0; row < sheet.table_.row_count(); ++row) {
      const std::vector<std::string> cells = sheet.table_.Row(row);
      const ptrdiff_t filled = std::ranges::count_if(cells, is_filled);
      const ptrdiff_t names = std::ranges::count_if(cells, is_name);
      if (header && names < filled && filled >= most_names) break;
      if (names < filled || names < most_names) continue;
      header = row;
      most_names = names;
    }
    if (!header) return Invalid(file_name, ":1: the first row must name the sizes");
    sheet.heading_line_ = sheet.table_.line(*header);
    for (size_t row = 0; row < *header; ++row) {
      const std::vector<std::string> cells = sheet.table_.Row(row);
      if (std::ranges::count_if(cells, is_filled) >= most_names &&
          std::ranges::none_of(cells, is_name)) {
        return sheet.Error(row, "this row comes before the header");
      }
    }
    sheet.headings_ = sheet.table_.Row(*header);
    while (sheet.headings_.back().empty()) sheet.headings_.pop_back();
    for (std::string& heading : sheet.headings_) heading = ValidUtf8(heading);
    sheet.table_.DropFirstRows(*header + 1);
    if (sheet.row_count() == 0) return sheet.HeadingError("there are no sizes under the header");
    return sheet;
  }

  std::string file_name_;
  char separator_ = ',';
  int heading_line_ = 0;
  std::vector<std::string> headings_;
  CsvTable table_;
};

bool IsMarkedAsSize(const std::string& heading) {
  return absl::StartsWithIgnoreCase(heading, kSizePrefix);
}

absl::StatusOr<std::vector<Member>> ParseMembers(const NumberSheet& sheet, size_t size_count) {
  std::vector<Member> members;
  std::map<std::string, Member> first_of_strategy;
  std::set<Member> seen;
  for (size_t column = size_count; column < sheet.headings().size(); ++column) {
    const std::string& heading = sheet.headings()[column];
    const std::vector<std::string> words = absl::StrSplit(heading, ' ', absl::SkipEmpty());
    if (words.empty() || IsMarkedAsSize(heading)) {
      return sheet.HeadingError("column ", column + 1, " must name a strategy and its parameters");
    }
    Member& member = members.emplace_back(Member{static_cast<int>(first_of_strategy.size())});
    for (size_t k = 1; k < words.size(); ++k) {
      member.params.insert(absl::StrSplit(words[k], absl::MaxSplits('=', 1)));
    }
    const Member& first = first_of_strategy.try_emplace(words[0], member).first->second;
    member.strategy = first.strategy;
    if (!std::ranges::equal(std::views::keys(member.params), std::views::keys(first.params))) {
      return sheet.HeadingError("\"", heading, "\" has other parameters than the first ", words[0]);
    }
    if (!seen.insert(member).second) return sheet.HeadingError("two columns are \"", heading, "\"");
  }
  return members;
}

}  // namespace

absl::StatusOr<v1::Range> ParseSizeList(const std::string& file_name, const std::string& text,
                                        std::vector<std::string>* notices) {
  HONE_ASSIGN_OR_RETURN(const NumberSheet sheet, NumberSheet::Read(file_name, text));
  const std::vector<std::string>& headings = sheet.headings();
  const bool marks_sizes = std::ranges::any_of(headings, IsMarkedAsSize);
  std::map<std::string, size_t> size_columns;
  std::optional<size_t> calls_column;
  for (size_t column = 0; column < headings.size(); ++column) {
    const std::string& heading = headings[column];
    if (absl::EqualsIgnoreCase(heading, "calls")) {
      if (std::exchange(calls_column, column)) return sheet.HeadingError("two columns are calls");
    } else if (!marks_sizes && sheet.HoldsLabels(column)) {
      if (notices == nullptr) continue;
      notices->push_back(
          absl::StrCat(file_name, ": column \"", heading, "\" has no numbers and is ignored"));
    } else if (!heading.empty() && (!marks_sizes || IsMarkedAsSize(heading))) {
      const std::string name = heading.substr(marks_sizes ? kSizePrefix.size() : 0);
      if (!size_columns.emplace(name, column).second) {
        return sheet.HeadingError("two columns are named \"", name, "\"");
      }
    }
  }
  if (size_columns.empty()) return sheet.HeadingError("no column names a size");
  if (sheet.row_count() > kMostListedSizes) {
    return sheet.Error(kMostListedSizes, "a list may hold at most ", kMostListedSizes, " sizes");
  }
  v1::Range range;
  for (size_t row = 0; row < sheet.row_count(); ++row) {
    HONE_RETURN_IF_ERROR(sheet.CheckWidth(row));
    v1::ListedSizes& listed = *range.add_listed();
    for (const auto& [name, column] : size_columns) {
      HONE_ASSIGN_OR_RETURN((*listed.mutable_sizes())[name], sheet.Size(row, column));
    }
    if (!calls_column) continue;
    HONE_ASSIGN_OR_RETURN(auto calls, sheet.Number(row, *calls_column, /*is_whole=*/false));
    if (!calls) return sheet.Error(row, "column calls is empty");
    listed.set_calls(*calls);
  }
  return range;
}

absl::StatusOr<RecordedTable> ParseRecordedTable(const std::string& file_name,
                                                 const std::string& text) {
  HONE_ASSIGN_OR_RETURN(const NumberSheet sheet, NumberSheet::Read(file_name, text));
  RecordedTable table{.headings = sheet.headings()};
  const size_t size_count =
      std::ranges::find_if_not(table.headings, IsMarkedAsSize) - table.headings.begin();
  if (size_count == 0 || size_count == table.headings.size()) {
    return sheet.HeadingError("the header must have columns size:NAME, and then the candidates");
  }
  if (table.headings.size() * sheet.row_count() > kMaxCells) {
    return sheet.HeadingError("a table may have at most ", kMaxCells, " cells");
  }
  HONE_ASSIGN_OR_RETURN(table.members, ParseMembers(sheet, size_count));
  for (size_t row = 0; row < sheet.row_count(); ++row) {
    HONE_RETURN_IF_ERROR(sheet.CheckWidth(row));
    SizeValues& sizes = table.sizes.emplace_back(size_count);
    for (size_t column = 0; column < size_count; ++column) {
      HONE_ASSIGN_OR_RETURN(sizes[column], sheet.Size(row, column));
    }
    std::vector<double>& times = table.times.emplace_back();
    for (size_t column = size_count; column < table.headings.size(); ++column) {
      HONE_ASSIGN_OR_RETURN(const auto time, sheet.Number(row, column, /*is_whole=*/false));
      times.push_back(time.value_or(0));
    }
  }
  return table;
}

}  // namespace hone
