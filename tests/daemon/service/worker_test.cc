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

// Polls once a second on a made-up clock, and returns the first reading that is past the deadline.
absl::Duration TimeUntilPassed(const Process& process, absl::Duration allowed, bool is_build) {
  absl::Duration now;
  Deadline deadline(process, now, allowed, is_build);
  while (deadline.Poll(now) == Deadline::State::kRunning) now += absl::Seconds(1);
  return now;
}

TEST(Deadline, ABuildThatMostlyWaitsGetsFourTimesAsLongButALaunchDoesNot) {
  // cat uses next to no processor time, as a worker that waits for the disk does.
  const std::unique_ptr<Process> idle = Must(Process::Spawn("/bin/cat", {}, Sandbox()));
  const auto minutes = [&](bool is_build) {
    return TimeUntilPassed(*idle, absl::Minutes(1), is_build) / absl::Minutes(1);
  };
  EXPECT_EQ(minutes(/*is_build=*/false), 1);
  EXPECT_EQ(minutes(/*is_build=*/true), 4);
}

}  // namespace
}  // namespace hone
