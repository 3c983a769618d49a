// Formats figures and tables for people to read. The locale makes no difference. The comments give
// examples of the results.

#ifndef HONE_CLIENT_CLI_FORMAT_H_
#define HONE_CLIENT_CLI_FORMAT_H_

#include <cstdint>
#include <string>
#include <vector>

#include "hone/v1/job.pb.h"
#include "hone/v1/service.pb.h"

namespace hone::cli {

using Row = std::vector<std::string>;

// "12,480".
std::string Count(uint64_t count);
// "1 trial", "2 trials".
std::string Count(uint64_t count, const std::string& noun);
// Three significant digits, or a whole number: "0.0123", "4.56", "45,200".
std::string Figure(double value);
// "2.91 ms".
std::string TimeText(const google::protobuf::Duration& time);
// "41.7 mJ".
std::string EnergyText(double joules);
// The median energy if the profile has one, and otherwise the median time.
std::string MedianText(const v1::PerformanceProfile& profile);
// "sgemm k=512 m=512 n=512".
std::string SizedName(const std::string& name,
                      const google::protobuf::Map<std::string, int64_t>& sizes);
// "sgemm k=512 m=1..8192 n=768..14336:256".
std::string RangeName(const std::string& name,
                      const google::protobuf::Map<std::string, v1::Span>& spans);
// What a job works on: either of the above, "sgemm at 175 listed sizes" or "sgemm at its clients'
// sizes".
std::string JobSubject(const v1::Job& job);
// "sgemm k=512 m=512 n=512 on H100, warm caches".
std::string StudyText(const v1::Study& study);
// "tiled TILE=16 WG=64".
std::string TrialText(const v1::Trial& trial);
// "running" for "JOB_STATE_RUNNING".
std::string LastWord(const std::string& enum_name);

// "1.52× over `other` (1.50× to 1.55×)".
std::string SpeedupText(const v1::Speedup& speedup, const std::string& other);

// "3,400 launches in 12.1 s (40% of the time); transfers 20 ms".
std::string TotalsText(const v1::DeviceStats& stats);

// Aligns the rows in columns.
std::string Table(const std::vector<Row>& rows);

// "about 1,000 candidates". UINT64_MAX means that there are too many to count.
std::string CandidateCount(uint64_t count, bool estimated = false);

}  // namespace hone::cli

#endif  // HONE_CLIENT_CLI_FORMAT_H_
