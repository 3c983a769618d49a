#ifndef HONE_CORE_RANGE_SIZE_TABLE_H_
#define HONE_CORE_RANGE_SIZE_TABLE_H_

// Reads the CSV files that have a row for each set of sizes. See docs/guides/ranges.md. Errors are
// INVALID_ARGUMENT, and name the file and the line.

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/range/member.h"
#include "core/range/selector.h"
#include "hone/v1/range.pb.h"

namespace hone {

// Reads a column for each size, and optionally one of `calls`. `text` comes from DecodeText(). A
// column of labels is ignored, and gets a line in `notices`.
absl::StatusOr<v1::Range> ParseSizeList(const std::string& file_name, const std::string& text,
                                        std::vector<std::string>* notices = nullptr);

// Candidates' recorded times at many sizes.
struct RecordedTable {
  std::vector<std::string> headings;  // Those of the sizes, and then those of the members.
  std::vector<Member> members;
  std::vector<SizeValues> sizes;
  std::vector<std::vector<double>> times;  // By row and member; 0 where the member is not valid.
};

// Reads columns named "size:NAME", and then one for each "STRATEGY NAME=VALUE ...".
absl::StatusOr<RecordedTable> ParseRecordedTable(const std::string& file_name,
                                                 const std::string& text);

}  // namespace hone

#endif  // HONE_CORE_RANGE_SIZE_TABLE_H_
