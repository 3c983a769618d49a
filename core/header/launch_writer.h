#ifndef HONE_CORE_HEADER_LAUNCH_WRITER_H_
#define HONE_CORE_HEADER_LAUNCH_WRITER_H_

#include <string>
#include <vector>

#include "core/header/definitions.h"
#include "core/header/translator.h"
#include "core/workload/workload.h"

namespace hone::header {

// Adds the statements that fill the `launch` of a C function, and clear its `ok` if a value is out
// of range. For a repeated launch, they are those of one step.
void WriteLaunch(const Workload& workload, const Strategy& strategy, const LaunchSpec& launch,
                 Definitions& definitions, Translator& code);

// Adds a call of one of the steps in c/steps.inc that can fail. The formulas' values follow
// `arguments`.
void WriteCheck(const char* step, std::string arguments,
                const std::vector<const Formula*>& formulas, Translator& code);

}  // namespace hone::header

#endif  // HONE_CORE_HEADER_LAUNCH_WRITER_H_
