// Reads a launch's arguments, and the expressions that use a number from run time. Errors are
// thrown, as by TomlEntry.

#ifndef HONE_CORE_WORKLOAD_MANIFEST_ARGUMENT_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_ARGUMENT_READER_H_

#include <optional>
#include <string>
#include <vector>

#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// `names` are those that its expressions may use. `strategy` must have its scratch and prepared
// buffers.
ArgumentSpec ReadArgument(const TomlEntry& entry, const std::vector<std::string>& names,
                          const Workload& workload, const Strategy& strategy);

// Reads an expression that uses one element of one of `buffers`, as "count[0]" does. Gives nothing
// if it indexes none of them.
std::optional<CountSpec> ReadCount(const TomlEntry& entry, const std::vector<std::string>& names,
                                   const std::vector<BufferSpec>& buffers);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_ARGUMENT_READER_H_
