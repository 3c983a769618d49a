#include "core/base/log.h"

#include <array>
#include <cstdio>
#include <nlohmann/json.hpp>

#include "absl/time/clock.h"

namespace hone {

void Log(Severity severity, const char* event, std::initializer_list<LogField> fields) {
  constexpr std::array kLevels = {"info", "warning", "error"};
  nlohmann::ordered_json line;
  line["time"] = absl::FormatTime("%Y-%m-%dT%H:%M:%E3SZ", absl::Now(), absl::UTCTimeZone());
  line["level"] = kLevels[static_cast<size_t>(severity)];
  line["event"] = event;
  for (const LogField& field : fields) {
    std::visit([&](const auto& value) { line[field.first] = value; }, field.second);
  }
  const std::string text = line.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  (void)std::fputs((text + '\n').c_str(), stderr);
}

}  // namespace hone
