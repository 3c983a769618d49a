#ifndef HONE_DAEMON_STORE_RANGE_ROWS_H_
#define HONE_DAEMON_STORE_RANGE_ROWS_H_

// The rows of the table "ranges", for the store's own files. Each function runs within a
// transaction, and reports errors by throwing.

#include <string>
#include <vector>

#include "daemon/store/query.h"
#include "daemon/store/versions.h"
#include "hone/v1/archive.pb.h"

namespace hone {

// Replaces the range of the same version, device, cache mode and objective.
void WriteRange(SqlConnection& db, const v1::ArchivedRange& range);
// The portfolio that writing `range` would replace.
std::optional<v1::Portfolio> ReadRivalPortfolio(SqlConnection& db, const v1::ArchivedRange& range);
// Whether writing `range` would replace anything.
bool HasRival(SqlConnection& db, const v1::ArchivedRange& range);
// The ranges under this workload name, the oldest first.
std::vector<v1::ArchivedRange> ReadRanges(SqlConnection& db, const std::string& workload_name);

// Ends the trust in each member that has a failed trial on its device: among those of the study in
// `study_row`, or if that is absent, of any study. Says whether any trust has ended.
bool MarkFailedMembers(SqlConnection& db, const std::string& workload_name,
                       std::optional<int64_t> study_row = std::nullopt);

// Deletes the ranges under `name` that were made for none of `kept`. With `keep_newest`, the newest
// stays while one of `kept` can still use it.
void DeleteRanges(SqlConnection& db, const std::string& name, const Versions& kept,
                  bool keep_newest);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_RANGE_ROWS_H_
