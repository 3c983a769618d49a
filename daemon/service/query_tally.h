#ifndef HONE_DAEMON_SERVICE_QUERY_TALLY_H_
#define HONE_DAEMON_SERVICE_QUERY_TALLY_H_

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>

#include "absl/time/time.h"
#include "hone/v1/study.pb.h"

namespace hone {

// Counts GetBest calls by answer and by latency. Takes no lock, and is safe from any thread.
struct QueryTally {
  static constexpr std::array kBoundsSeconds = {5e-6, 2e-5, 1e-4, 5e-4, 2e-3,
                                                0.01, 0.05, 0.25, 1.0};

  // `latency` is the daemon's own part.
  void Note(std::atomic<int64_t>& outcome, absl::Duration latency) {
    const auto* bound = std::ranges::lower_bound(kBoundsSeconds, absl::ToDoubleSeconds(latency));
    ++outcome;
    ++by_latency[bound - kBoundsSeconds.begin()];
    total_ns += absl::ToInt64Nanoseconds(latency);
  }

  std::array<std::atomic<int64_t>, v1::Provenance_ARRAYSIZE> by_provenance{};
  std::atomic<int64_t> errors = 0;
  // Those within each bound and not the one before, and then the rest.
  std::array<std::atomic<int64_t>, kBoundsSeconds.size() + 1> by_latency{};
  std::atomic<int64_t> total_ns = 0;
};

}  // namespace hone

#endif  // HONE_DAEMON_SERVICE_QUERY_TALLY_H_
