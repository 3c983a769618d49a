#ifndef HONE_CLIENT_CPP_TRUSTED_RANGES_H_
#define HONE_CLIENT_CPP_TRUSTED_RANGES_H_

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "client/cpp/daemon_link.h"
#include "client/cpp/executable.h"
#include "hone/client.h"

namespace hone::library {

// The portfolios of a client that trusts ranges, from which it chooses plans without the daemon.
// Safe from any thread.
class TrustedRanges {
 public:
  // The references must outlive it.
  TrustedRanges(DaemonLink& link, runtime::ModuleCache& modules) : link_(link), modules_(modules) {}

  // The first member that is valid at `sizes` and has been checked in range there. Null if there is
  // none, or the daemon has a pin or a winner at these sizes, or the arguments are not valid.
  std::shared_ptr<Executable> Choose(std::string_view workload, List<Size> sizes);
  std::shared_ptr<Executable> Choose(const v1::StudySelector& study);

  // Begins to follow the portfolio of a study that the daemon has answered for, unless it does
  // already.
  void Follow(const v1::StudySelector& study);
  // Asks the daemon for the portfolios that have changed. If it does not answer, they stay.
  void Refresh();

 private:
  class Range;

  struct Followed {
    v1::StudySelector study;
    uint64_t revision = 0;
    std::shared_ptr<Range> range;  // Null while no member is trusted.
  };

  void Refresh(Followed followed);

  DaemonLink& link_;
  runtime::ModuleCache& modules_;
  std::mutex mutex_;
  std::map<std::string, Followed, std::less<>> by_workload_;
};

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_TRUSTED_RANGES_H_
