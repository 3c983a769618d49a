// A study's trials in the forms that other tools read.

#ifndef HONE_CLIENT_CLI_STUDY_FILE_H_
#define HONE_CLIENT_CLI_STUDY_FILE_H_

#include <string>

#include "absl/status/statusor.h"
#include "hone/v1/service.pb.h"

namespace hone::cli {

// Both functions require that each trial that passed has a profile.
std::string StudyAsT4(const v1::ListTrialsResponse& study);
// Fails if two parameters of one strategy differ only in case.
absl::StatusOr<std::string> StudyAsCsv(const v1::ListTrialsResponse& study);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_STUDY_FILE_H_
