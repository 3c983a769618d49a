#ifndef HONE_CORE_BASE_TOOL_FLAGS_H_
#define HONE_CORE_BASE_TOOL_FLAGS_H_

namespace hone {

// `hone-worker --run-tool TOOL ARGUMENT...` enters the sandbox and becomes that tool.
inline constexpr const char* kRunToolFlag = "--run-tool";
// The tool in turn starts `hone-worker --under-tool`, which ends after one `simulate` request.
inline constexpr const char* kUnderToolFlag = "--under-tool";

}  // namespace hone

#endif  // HONE_CORE_BASE_TOOL_FLAGS_H_
