#ifndef HONE_CORE_BASE_LOG_H_
#define HONE_CORE_BASE_LOG_H_

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <variant>

namespace hone {

enum class Severity : uint8_t { kInfo, kWarning, kError };
using LogField = std::pair<const char*, std::variant<std::string, int64_t, double>>;

// Writes one line of JSON to standard error, with the time, level, event and fields.
// Safe from any thread.
void Log(Severity severity, const char* event, std::initializer_list<LogField> fields = {});

}  // namespace hone

#endif  // HONE_CORE_BASE_LOG_H_
