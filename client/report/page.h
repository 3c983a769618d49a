#ifndef HONE_CLIENT_REPORT_PAGE_H_
#define HONE_CLIENT_REPORT_PAGE_H_

#include <string>

#include "absl/status/statusor.h"
#include "hone/v1/report.pb.h"

namespace hone::report {

// Returns one HTML file that draws the report and needs nothing else. No text in the report can
// become markup or script.
absl::StatusOr<std::string> WritePage(const v1::Report& report);

}  // namespace hone::report

#endif  // HONE_CLIENT_REPORT_PAGE_H_
