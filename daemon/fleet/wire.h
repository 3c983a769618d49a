// Converts between Hone's records and the fleet's messages. Whatever is parsed here may come from
// anyone.

#ifndef HONE_DAEMON_FLEET_WIRE_H_
#define HONE_DAEMON_FLEET_WIRE_H_

#include <optional>
#include <string>

#include "core/workload/study.h"
#include "daemon/store/fleet_store.h"
#include "hone/fleet/wire.pb.h"

namespace hone::fleet {

inline constexpr int kMostMessageBytes = 16 << 10;
inline constexpr int kMostReportsOfStudy = 20'000;

// Gives 16 random hexadecimal digits.
std::string RandomName();
// Whether `text` has the form of a study's key or a workload's id.
bool IsDigest(const std::string& text);
// The study's key in the bucket of winners. `study_key` may be a wildcard.
std::string WinnerKey(const std::string& workload_name, const std::string& study_key);
// What follows the last dot.
std::string LastToken(const std::string& subject);

struct OutgoingReport {
  std::string id;  // The same each time that this report is sent.
  std::string body;
};

// Gives nothing for what is not to be sent: a failure or a winner that came from the fleet, a
// winner that has failed since, or a message that would be too large.
std::optional<OutgoingReport> MakeReport(const UnsentReport& unsent);

// Each gives nothing if the message is malformed, out of bounds, or of an unknown version or kind.
std::optional<wire::Report> ParseReport(const std::string& body);
std::optional<wire::Claim> ParseClaim(const std::string& body);

// The score of a report's result or winner, in the unit of `objective`, which must be its study's.
// Use this and not the fields, whose unit depends on the report's version.
std::optional<double> ScoreOf(const wire::Report& report, v1::Objective objective);

std::string WriteClaim(const std::string& node, const std::optional<wire::Candidate>& candidate);

wire::Candidate ToWire(const Study& study, const Candidate& candidate);
Params ParamsOf(const wire::Candidate& candidate);
std::string DigestOf(const wire::Candidate& candidate);

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_WIRE_H_
