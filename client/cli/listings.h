// The commands' tables.

#ifndef HONE_CLIENT_CLI_LISTINGS_H_
#define HONE_CLIENT_CLI_LISTINGS_H_

#include <string>

#include "hone/v1/replay.pb.h"
#include "hone/v1/service.pb.h"

namespace hone::cli {

// Unless `all`, only the top of the leaderboard and a few failures of each status.
std::string TrialsText(const v1::ListTrialsResponse& response, bool all);
std::string CheckText(const v1::CheckWorkloadResponse& response);
std::string DevicesText(const v1::ListDevicesResponse& response);
std::string WorkloadsText(const v1::ListWorkloadsResponse& response);
// Requires at least one run.
std::string ReplayText(const v1::ReplayReport& report);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_LISTINGS_H_
