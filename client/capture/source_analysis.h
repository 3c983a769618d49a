#ifndef HONE_CLIENT_CAPTURE_SOURCE_ANALYSIS_H_
#define HONE_CLIENT_CAPTURE_SOURCE_ANALYSIS_H_

#include <map>
#include <optional>
#include <set>
#include <string>

namespace hone::capture {

// What a kernel's source says of it. Each finding errs on the safe side.
struct SourceAnalysis {
  // `source` has its includes inlined, and its options' macros defined.
  static SourceAnalysis Read(const std::string& source, const std::string& kernel);

  // A word, in what the kernel can reach, by which its results could depend on the size of its
  // work-groups. No check on one launch's data could rule that out.
  std::optional<std::string> group_word;
  // The names that its body uses only as `name[…] = …`.
  std::set<std::string> only_assigned;
  // Each `typedef type name;` that is the only one of its name.
  std::map<std::string, std::string> typedefs;
};

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_SOURCE_ANALYSIS_H_
