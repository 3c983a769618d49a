// Answers and jobs as text, for the several commands that print them.

#ifndef HONE_CLIENT_CLI_RESULT_TEXT_H_
#define HONE_CLIENT_CLI_RESULT_TEXT_H_

#include <string>

#include "hone/v1/service.pb.h"

namespace hone::cli {

// Returns a study's answer, with its timing, its evidence and its checks.
std::string BestText(const v1::Study& study, const v1::Best& best);
// Returns the same, and then what the job did.
std::string TuneText(const v1::TuneResult& result);
std::string JobsText(const v1::ListJobsResponse& response);

// "passed", or why it was inconclusive or skipped.
std::string RaceCheckText(const v1::RaceCheck& check);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_RESULT_TEXT_H_
