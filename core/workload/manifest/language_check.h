#ifndef HONE_CORE_WORKLOAD_MANIFEST_LANGUAGE_CHECK_H_
#define HONE_CORE_WORKLOAD_MANIFEST_LANGUAGE_CHECK_H_

#include "absl/status/status.h"
#include "core/workload/workload.h"

namespace hone {

// Fails if the manifest uses something that only the other language has.
absl::Status CheckLanguage(const Workload& workload);

// Whether `text` can only be the name of a C++ function or variable, perhaps in a namespace and
// with a template's arguments.
bool IsCppName(const std::string& text);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_LANGUAGE_CHECK_H_
