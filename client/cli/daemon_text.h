// The daemon's state and its diagnoses, as people read them.

#ifndef HONE_CLIENT_CLI_DAEMON_TEXT_H_
#define HONE_CLIENT_CLI_DAEMON_TEXT_H_

#include <string>

#include "hone/v1/operations.pb.h"

namespace hone::cli {

std::string DaemonText(const v1::GetStatusResponse& status);
std::string DiagnosesText(const v1::DiagnoseResponse& report);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_DAEMON_TEXT_H_
