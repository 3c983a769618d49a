// Converts between records and rows, for the store's own files. Each function runs within a
// transaction, and reports errors by throwing.

#ifndef HONE_DAEMON_STORE_ROWS_H_
#define HONE_DAEMON_STORE_ROWS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/workload/files.h"
#include "daemon/store/query.h"
#include "daemon/store/records.h"

namespace hone {

// Stores a workload if it is new, and says whether it was. What its name refers to does not change.
bool InsertWorkload(SqlConnection& db, const v1::Workload& workload, const Bundle& bundle);
// Makes the workload's name refer to this version.
void MakeLatest(SqlConnection& db, const v1::Workload& workload);
// The id of the workload that has this id, or else of the one that this name refers to.
std::optional<std::string> ResolveWorkload(SqlConnection& db, const std::string& name_or_id);
// Gives nothing if no file with that digest is stored, or if the file is damaged.
std::optional<std::string> ReadContent(SqlConnection& db, const std::string& digest);
Bundle ReadBundle(SqlConnection& db, const std::string& workload_id);

std::optional<int64_t> FindDeviceRow(SqlConnection& db, const v1::Device& device);
int64_t WriteDevice(SqlConnection& db, v1::Device device);
std::optional<v1::DevicePeaks> ReadPeaks(SqlConnection& db, const v1::Device& device);
void WritePeaks(SqlConnection& db, const v1::Device& device, const v1::DevicePeaks& peaks);

std::optional<int64_t> FindStudyRow(SqlConnection& db, const std::string& key);
// Stores a study that is new, or else updates its basis. Gives its row.
int64_t WriteStudy(SqlConnection& db, const StoredStudy& study);
void DeleteStudyIfEmpty(SqlConnection& db, std::optional<int64_t> study_row);
// Reads a row of "studies JOIN devices".
template <>
StoredStudy FromRow(SQLite::Statement& row);
// The studies under this workload name, the oldest first.
std::vector<StoredStudy> ReadStudies(SqlConnection& db, const std::string& workload_name);
std::vector<StoredStudy> ReadPinnedStudies(SqlConnection& db, const std::string& workload_name);
std::optional<StoredStudy> ReadStudyOfTrial(SqlConnection& db, int64_t trial_id);

// Empty unless the study's reference failed when it last ran.
std::string ReadReferenceFailure(SqlConnection& db, const std::string& study_key);
void WriteReferenceFailure(SqlConnection& db, int64_t study_row, const std::string& failure);

std::optional<int64_t> FindTrialRow(SqlConnection& db, int64_t study_row,
                                    const std::string& strategy_key, const Params& params);
// Gives the id of the candidate's trial. If there is none, stores one as started, under `new_id` if
// that is given.
int64_t InsertTrial(SqlConnection& db, int64_t study_row, const StoredTrial& stored,
                    std::optional<int64_t> new_id = std::nullopt);
// Stores the trial's state, and the samples that it has gained.
void WriteTrial(SqlConnection& db, const StoredTrial& stored);
// Reads a row of "trials", without the samples.
StoredTrial ReadTrial(SQLite::Statement& row);
// The first `limit` finished trials with an id above `after`.
std::vector<StoredTrial> ReadTrials(SqlConnection& db, const std::string& study_key,
                                    Samples samples, int64_t after = 0, int limit = -1);

std::optional<StoredTrial> ReadFinishedTrial(SqlConnection& db, const std::string& study_key,
                                             int64_t id, Samples samples);
std::optional<v1::Explanation> ReadExplanation(SqlConnection& db, int64_t trial_id);
void WriteExplanation(SqlConnection& db, int64_t trial_id, const v1::Explanation& explanation);
std::optional<v1::LiveSamples> ReadLive(SqlConnection& db, int64_t trial_id);
void WriteLive(SqlConnection& db, int64_t trial_id, const v1::LiveSamples& live);

// Gives false, and stores nothing, if the study already has a promotion at that position.
bool InsertPromotion(SqlConnection& db, int64_t study_row, const v1::ArchivedPromotion& promotion,
                     Grounds grounds = Grounds::kBoundedSearch);
// Lists the oldest first.
std::vector<v1::ArchivedPromotion> ReadPromotions(SqlConnection& db, const std::string& study_key);

std::optional<int64_t> ReadPin(SqlConnection& db, const std::string& study_key);

}  // namespace hone

#endif  // HONE_DAEMON_STORE_ROWS_H_
