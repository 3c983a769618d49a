#ifndef HONE_DAEMON_FLEET_FLEET_SESSION_H_
#define HONE_DAEMON_FLEET_FLEET_SESSION_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/fleet/claims.h"
#include "daemon/fleet/study_reports.h"
#include "daemon/fleet/topic_reader.h"

namespace hone::fleet {

// At most this many nodes search a study at once. More would have to choose candidates before any
// results were in.
inline constexpr int kMostSearchers = 16;

// Follows the fleet's work on a study for one turn on a device, and holds this node's claims on
// that work. Its destructor drops the claims. While the broker is down, every claim is granted.
// Used from one thread at a time.
class FleetSession {
 public:
  // The references must outlive the session.
  FleetSession(const Study& study, BrokerLink& link, Claims& claims);
  ~FleetSession();

  const StudyReports& reports() const { return reports_; }
  absl::Duration lease() const { return link_.lease(); }

  // Reads all results so far, and says whether it could.
  bool CatchUp();
  // Reads the results and claims that have come, waiting up to `wait` for a result.
  void Poll(absl::Duration wait);
  // The candidates that other nodes have claimed since the last call.
  std::vector<Candidate> TakeClaimedElsewhere() { return std::exchange(claimed_elsewhere_, {}); }

  // Each gives false if other nodes hold the claim. A node needs one of kMostSearchers slots to
  // search.
  bool ClaimSearchSlot(Rng& rng);
  bool ClaimTrial(const Candidate& candidate);
  bool ClaimFinal() { return Claim("final"); }
  void DropTrial(const Candidate& candidate);
  // Drops the claims on all candidates, but keeps those on a search slot and on the final.
  void DropTrials();

 private:
  // A claim's name is its key without the study's prefix.
  std::string NameOf(const Candidate& candidate) const;
  bool Claim(const std::string& name, const std::optional<wire::Candidate>& candidate = {});
  bool ReadReport(const Delivery& delivery);
  bool ReadClaim(const Delivery& delivery);
  void NoteHeld(const std::string& name, absl::Duration time);

  const Study& study_;
  BrokerLink& link_;
  Claims& claims_;
  const std::string prefix_;
  StudyReports reports_;
  TopicReader results_reader_;
  TopicReader claims_reader_;
  bool has_caught_up_ = false;
  std::set<std::string> own_;
  // For each claim that another node holds, the time before which the broker is not asked for it.
  std::map<std::string, absl::Time> held_until_;
  std::vector<Candidate> claimed_elsewhere_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_FLEET_SESSION_H_
