// Between records and rows, for the store's own files. Each runs within Database::Transact().

#ifndef HONE_DAEMON_STORE_ROWS_H_
#define HONE_DAEMON_STORE_ROWS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/workload/files.h"
#include "daemon/store/database.h"
#include "daemon/store/records.h"

namespace hone {

// Stores a workload that is new, without changing what its name means. Says whether it was new.
bool InsertWorkload(Database& database, const v1::Workload& workload, const Bundle& bundle);
void MakeLatest(Database& database, const v1::Workload& workload);
// The id of the workload with this id, or else of the one that this name means.
std::optional<std::string> ResolveWorkload(Database& database, const std::string& name_or_id);
// Nothing if no file with that digest is stored, or if it is damaged.
std::optional<std::string> ReadContent(Database& database, const std::string& digest);
Bundle ReadBundle(Database& database, const std::string& workload_id);

std::optional<int64_t> FindDeviceRow(Database& database, const v1::Device& device);
int64_t WriteDevice(Database& database, v1::Device device);
std::optional<v1::DevicePeaks> ReadPeaks(Database& database, const v1::Device& device);
void WritePeaks(Database& database, const v1::Device& device, const v1::DevicePeaks& peaks);

std::optional<int64_t> FindStudyRow(Database& database, const std::string& key);
// Stores a study that is new, or else updates its basis. Gives its row.
int64_t WriteStudy(Database& database, const StoredStudy& study);
// From a row of "studies JOIN devices".
StoredStudy ReadStudy(SQLite::Statement& row);

// Empty unless the study's reference failed when it last ran.
std::string ReadReferenceFailure(Database& database, const std::string& study_key);
void WriteReferenceFailure(Database& database, int64_t study_row, const std::string& failure);

std::optional<int64_t> FindTrialRow(Database& database, int64_t study_row,
                                    const std::string& strategy_key, const Params& params);
// The id of the candidate's trial, which is stored as started if it is new: under `new_id`, if
// given.
int64_t InsertTrial(Database& database, int64_t study_row, const StoredTrial& stored,
                    std::optional<int64_t> new_id = std::nullopt);
// Stores the trial's state, and the samples that it has gained.
void WriteTrial(Database& database, const StoredTrial& stored);
// From a row of "trials", without the samples.
StoredTrial ReadTrial(SQLite::Statement& row);
// The first `limit` finished trials with an id above `after`.
std::vector<StoredTrial> ReadTrials(Database& database, const std::string& study_key,
                                    Samples samples, int64_t after = 0, int limit = -1);

std::optional<v1::Explanation> ReadExplanation(Database& database, int64_t trial_id);
void WriteExplanation(Database& database, int64_t trial_id, const v1::Explanation& explanation);
std::optional<v1::LiveSamples> ReadLive(Database& database, int64_t trial_id);
void WriteLive(Database& database, int64_t trial_id, const v1::LiveSamples& live);

// Says whether the study had no promotion at that position.
bool InsertPromotion(Database& database, int64_t study_row, const v1::ArchivedPromotion& promotion,
                     Grounds grounds = Grounds::kBoundedSearch);
// The oldest first.
std::vector<v1::ArchivedPromotion> ReadPromotions(Database& database, const std::string& study_key);

std::optional<int64_t> ReadPin(Database& database, const std::string& study_key);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_ROWS_H_
