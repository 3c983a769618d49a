#ifndef HONE_CLIENT_CLI_PROFILE_TEXT_H_
#define HONE_CLIENT_CLI_PROFILE_TEXT_H_

#include <string>

#include "hone/v1/service.pb.h"

namespace hone::cli {

// A candidate's records, with the other's beside them if there is one, and then the findings.
std::string ProfileText(const v1::GetProfileResponse& response);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_PROFILE_TEXT_H_
