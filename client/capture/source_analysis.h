#ifndef HONE_CLIENT_CAPTURE_SOURCE_ANALYSIS_H_
#define HONE_CLIENT_CAPTURE_SOURCE_ANALYSIS_H_

#include <map>
#include <optional>
#include <set>
#include <string>

namespace hone::capture {

// Facts about a kernel that are read from its source. Each errs on the safe side.
struct SourceAnalysis {
  // `source` has its includes inlined, and its options' macros defined.
  static SourceAnalysis Read(const std::string& source, const std::string& kernel);

  // A word in the kernel's reachable code that could make its results depend on the work-group
  // size, such as "barrier". Checking one launch's data cannot rule out such a dependence.
  std::optional<std::string> group_word;
  // The names that the kernel's body uses only as `name[…] = …`.
  std::set<std::string> only_assigned;
  // Maps name to type for each `typedef type name;` whose name is declared only once.
  std::map<std::string, std::string> typedefs;
};

}  // namespace hone::capture

#endif  // HONE_CLIENT_CAPTURE_SOURCE_ANALYSIS_H_
