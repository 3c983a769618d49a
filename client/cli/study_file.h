// A study's trials in the forms that other tools read. See docs/exchange.md.

#ifndef HONE_CLIENT_CLI_STUDY_FILE_H_
#define HONE_CLIENT_CLI_STUDY_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "hone/v1/service.pb.h"

namespace hone::cli {

// In both, each trial that passed must have a profile.
std::string StudyAsT4(const v1::ListTrialsResponse& study);
// Fails if two parameters of one strategy differ only in case.
absl::StatusOr<std::string> StudyAsCsv(const v1::ListTrialsResponse& study);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_STUDY_FILE_H_
