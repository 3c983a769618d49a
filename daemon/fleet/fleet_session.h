#ifndef HONE_DAEMON_FLEET_FLEET_SESSION_H_
#define HONE_DAEMON_FLEET_FLEET_SESSION_H_

#include <map>
#include <set>
#include <string>
#include <vector>

#include "daemon/fleet/claims.h"
#include "daemon/fleet/findings.h"
#include "daemon/fleet/reader.h"

namespace hone::fleet {

// At most this many nodes search a study at once. More would only guess blindly beside each other.
inline constexpr int kSeats = 16;

// One turn's view of the fleet's work on a study, and its claims on that work, which it drops
// when it ends. While the broker is down every claim is granted. Used from one thread at a time.
class FleetSession {
 public:
  // The references must outlive it.
  FleetSession(const Study& study, BrokerLink& link, Claims& claims);
  ~FleetSession();

  const Findings& findings() const { return findings_; }
  absl::Duration lease() const { return link_.lease(); }

  // Reads all results so far, and says whether it could.
  bool CatchUp();
  // Reads the results and claims that have come, waiting up to `wait` for a result.
  void Poll(absl::Duration wait);
  // The candidates that other nodes have claimed since the last call.
  std::vector<Candidate> TakeClaimedElsewhere() { return std::exchange(claimed_elsewhere_, {}); }

  // Each gives false if other nodes hold it.
  bool ClaimSeat(Rng& rng);
  bool ClaimTrial(const Candidate& candidate);
  bool ClaimFinal() { return Claim("final"); }
  void DropTrial(const Candidate& candidate);
  // All but the seat and the final.
  void DropTrials();

 private:
  // Names are keys without the study's.
  std::string NameOf(const Candidate& candidate) const;
  bool Claim(const std::string& name, const std::optional<wire::Candidate>& candidate = {});
  bool ReadReport(const Delivery& delivery);
  bool ReadClaim(const Delivery& delivery);
  void NoteHeld(const std::string& name, absl::Duration time);

  const Study& study_;
  BrokerLink& link_;
  Claims& claims_;
  const std::string prefix_;
  Findings findings_;
  Reader results_reader_;
  Reader claims_reader_;
  bool has_caught_up_ = false;
  std::set<std::string> own_;
  // Until when others' claims are not worth asking the broker for.
  std::map<std::string, absl::Time> held_until_;
  std::vector<Candidate> claimed_elsewhere_;
};

}  // namespace hone::fleet

#endif  // HONE_DAEMON_FLEET_FLEET_SESSION_H_
