// The commands on the formats that Hone shares with other tuners. See docs/exchange.md.

#ifndef HONE_CLIENT_CLI_EXCHANGE_H_
#define HONE_CLIENT_CLI_EXCHANGE_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "client/cli/commands.h"
#include "core/search/recorded_space.h"

namespace hone::cli {

enum class StudyFormat : uint8_t { kT4, kCsv };

// hone export --t4 and --csv.
absl::Status ExportStudy(const Arguments& arguments, StudyFormat format);
absl::Status Convert(const Arguments& arguments);

// Reads a CSV or T4 file.
absl::StatusOr<RecordedSpace> LoadRecorded(const std::string& path);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_EXCHANGE_H_
