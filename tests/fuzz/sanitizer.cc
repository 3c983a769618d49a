// The input is what compute-sanitizer has printed.

#include "core/base/text.h"
#include "daemon/pool/sanitizer_report.h"
#include "tests/fuzz/targets.h"

namespace hone::fuzz {

void FuzzSanitizer(const std::string& input) {
  const SanitizerReport report = ReadSanitizerReport(input);
  for (const std::string& text : {report.race, report.failure}) {
    Require(ValidUtf8(text) == text && text.find('\n') == std::string::npos,
            "it is a line of text");
  }
}

}  // namespace hone::fuzz
