#include "daemon/pool/worker.h"

#include <gtest/gtest.h>

namespace hone {
namespace {

TEST(Worker, OneThatIsCancelledBeforeItOpensTheDeviceIsNotKept) {
  Worker worker({.program = "/bin/cat"}, v1::Device());
  std::stop_source cancelled;
  cancelled.request_stop();
  EXPECT_TRUE(absl::IsCancelled(worker.Start(cancelled.get_token())));
  EXPECT_FALSE(worker.running());
}

}  // namespace
}  // namespace hone
