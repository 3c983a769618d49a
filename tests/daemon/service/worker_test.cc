#include "daemon/pool/worker.h"

#include "daemon/pool/deadline.h"
#include "tests/support/results.h"

namespace hone {
namespace {

TEST(Worker, IsStoppedIfCancelledBeforeItOpensTheDevice) {
  Worker worker({.program = "/bin/cat"}, v1::Device());
  std::stop_source cancelled;
  cancelled.request_stop();
  EXPECT_TRUE(absl::IsCancelled(worker.Start(cancelled.get_token())));
  EXPECT_FALSE(worker.running());
}

// Polls once a second on a made-up clock, and returns the first state but kRunning, with its
// second.
std::pair<Deadline::State, int> EndOf(const Process& process, absl::Duration allowed,
                                      bool is_build) {
  Deadline deadline(process, absl::ZeroDuration(), allowed, is_build);
  for (int second = 0;; ++second) {
    const Deadline::State state = deadline.Poll(absl::Seconds(second));
    if (state != Deadline::State::kRunning) return {state, second};
  }
}

TEST(Deadline, ABuildThatOnlyWaitsHasStalledButALaunchHasTimedOut) {
  // cat uses next to no processor time, as a worker that has deadlocked does.
  const std::unique_ptr<Process> idle = Must(Process::Spawn("/bin/cat", {}, Sandbox()));
  EXPECT_EQ(EndOf(*idle, absl::Minutes(1), /*is_build=*/false),
            std::pair(Deadline::State::kPassed, 61));
  for (const absl::Duration allowed : {absl::Seconds(2), absl::Minutes(1)}) {
    const auto [state, second] = EndOf(*idle, allowed, /*is_build=*/true);
    EXPECT_EQ(state, Deadline::State::kStalled);
    EXPECT_LT(second, 30);
  }
}

}  // namespace
}  // namespace hone
