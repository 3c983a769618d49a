// Turns an application's constant inputs into a dataset of their workload.

#ifndef HONE_CORE_WORKLOAD_CONSTANTS_H_
#define HONE_CORE_WORKLOAD_CONSTANTS_H_

#include <map>
#include <string>

#include "absl/status/status.h"
#include "core/workload/files.h"
#include "core/workload/study.h"

namespace hone {

// Adds the files that make `constants`, the bytes of each constant input at the study's sizes, the
// only dataset of the study's workload, whose files `bundle` has.
absl::Status AddConstants(const Study& study, std::map<std::string, std::string> constants,
                          Bundle& bundle);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_CONSTANTS_H_
