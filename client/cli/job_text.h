// Jobs, and the promotions that they made, as tables.

#ifndef HONE_CLIENT_CLI_JOB_TEXT_H_
#define HONE_CLIENT_CLI_JOB_TEXT_H_

#include <string>

#include "hone/v1/service.pb.h"

namespace hone::cli {

std::string JobsText(const v1::ListJobsResponse& response);
std::string HistoryText(const v1::ListPromotionsResponse& response);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_JOB_TEXT_H_
