#include "daemon/pool/sanitizer_report.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/base/text.h"

namespace hone {
namespace {

constexpr size_t kMostLineBytes = 400;

// Shortens "Write access at k(float *)+0x70 in k.cu:5 [8 hazards]" to "a write at k.cu:5".
std::string AccessText(absl::string_view access) {
  const char* const kind = absl::StartsWith(access, "Read") ? "a read" : "a write";
  access = access.substr(0, access.rfind(" ["));
  const size_t in = access.rfind(" in ");
  if (in == absl::string_view::npos) return kind;
  absl::string_view place = access.substr(in + 4);
  place.remove_prefix(place.rfind('/') + 1);
  return absl::StrCat(kind, " at ", place.substr(0, kMostLineBytes));
}

}  // namespace

SanitizerReport ReadSanitizerReport(const std::string& printed) {
  std::vector<absl::string_view> lines;
  for (absl::string_view line : absl::StrSplit(printed, '\n')) {
    if (absl::ConsumePrefix(&line, "=========")) lines.push_back(absl::StripAsciiWhitespace(line));
  }
  SanitizerReport report;
  for (size_t k = 0; k < lines.size(); ++k) {
    absl::string_view line = lines[k];
    if (absl::StartsWith(line, "RACECHECK SUMMARY")) report.has_ended = true;
    if (!absl::StartsWithIgnoreCase(line, "error: ")) continue;
    line.remove_prefix(line.find(' ') + 1);
    if (!absl::ConsumePrefix(&line, "Race reported between ")) {
      if (report.failure.empty())
        report.failure = ValidUtf8(std::string(line.substr(0, kMostLineBytes)));
    } else if (report.race.empty()) {
      absl::string_view other = k + 1 < lines.size() ? lines[k + 1] : "";
      report.race = ValidUtf8(absl::StrCat(
          "threads race in shared memory: no barrier orders ", AccessText(line), " and ",
          absl::ConsumePrefix(&other, "and ") ? AccessText(other) : "another access"));
    }
  }
  return report;
}

}  // namespace hone
