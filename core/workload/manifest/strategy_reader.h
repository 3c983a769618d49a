// Reads the parts of a manifest that describe kernels. Errors name the file and the line.

#ifndef HONE_CORE_WORKLOAD_MANIFEST_STRATEGY_READER_H_
#define HONE_CORE_WORKLOAD_MANIFEST_STRATEGY_READER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/workload/files.h"
#include "core/workload/manifest/toml_entry.h"
#include "core/workload/workload.h"

namespace hone {

// `workload` must have its sizes and buffers already.
absl::StatusOr<Strategy> ReadStrategy(const TomlEntry& table, const Workload& workload,
                                      Files& files);
absl::StatusOr<Strategy> ReadReference(const TomlEntry& table, const Workload& workload,
                                       Files& files);

// Reads the name, type and shape, which buffers and scratch buffers have in common.
absl::StatusOr<BufferSpec> ReadLayout(const TomlEntry& table,
                                      const std::vector<std::string>& names);

// Reads the `name` of a workload or a strategy.
absl::StatusOr<std::string> ReadName(const TomlEntry& table);

// Fails unless the entry's key can be a name in an expression and in C.
absl::Status CheckIdentifier(const TomlEntry& entry);

}  // namespace hone

#endif  // HONE_CORE_WORKLOAD_MANIFEST_STRATEGY_READER_H_
