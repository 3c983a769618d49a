#ifndef HONE_CLIENT_CLI_RESULT_TEXT_H_
#define HONE_CLIENT_CLI_RESULT_TEXT_H_

#include <string>

#include "hone/v1/service.pb.h"

namespace hone::cli {

// An answer at a glance.
std::string BestText(const v1::Study& study, const v1::Best& best);
// That, and what the job did.
std::string TuneText(const v1::TuneResult& result);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_RESULT_TEXT_H_
