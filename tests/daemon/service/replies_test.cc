#include "daemon/pool/replies.h"

#include <google/protobuf/text_format.h>
#include <sys/socket.h>

#include <thread>

#include "core/base/channel.h"
#include "tests/support/results.h"

namespace hone {
namespace {

// Sanitizes `text` as the reply to a request for a sample, and returns the result or the error.
std::string Sanitized(const std::string& text) {
  worker::Request request;
  request.set_time(1);
  worker::Reply reply;
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &reply)) << text;
  const absl::Status status = SanitizeReply(request, reply);
  EXPECT_TRUE(status.ok() || absl::IsDataLoss(status));
  return status.ok() ? reply.ShortDebugString() : ErrorOf(status);
}

TEST(Replies, AFaultyReadingBecomesZero) {
  const std::string ok = "status: TRIAL_STATUS_OK";
  EXPECT_EQ(Sanitized(ok + " run { time_ns: 9223372036854775807 } work { kernel_ns: -5 }"),
            ok + " work { } run { }");
  EXPECT_EQ(Sanitized(ok + " run { time_ns: 5 joules: nan }"),
            ok + " run { time_ns: 5 joules: 0 }");
  const std::string wrong = "status: TRIAL_STATUS_WRONG_RESULT run { time_ns: 5 fingerprint: inf }";
  EXPECT_EQ(Sanitized(wrong), wrong);
}

TEST(Replies, AnImpossibleReplyIsRefused) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "has no status"},
      {"status: 77", "Reply.status is out of range"},
      {"status: 1 tainted: true", "damaged process"},
      {"error_code: 1", "unknown error code"},
      {"error_code: -9", "unknown error code"},
      {"status: 1 work { launch_count: 4000000000 }", "too many launches"},
      {"status: 1 simulated { stats { flops: 4611686018427387904 } }", "flops is out of range"},
      {"status: 1 peaks { arithmetic { gflops: inf } }", "gflops is out of range"},
      {"status: 2 detail: '" + std::string(1 << 20, 'a') + "'", "is too long"}};
  for (const auto& [text, error] : cases) EXPECT_THAT(Sanitized(text), HasSubstr(error));
}

TEST(Channel, BytesThatTrickleInDoNotPutOffTheDeadline) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  const Descriptor theirs(ends[1]);
  Channel channel{Descriptor(ends[0])};
  const std::jthread trickle([&](const std::stop_token& stop) {
    const uint32_t size = 30 << 20;
    send(theirs.get(), &size, sizeof size, 0);
    while (!stop.stop_requested()) send(theirs.get(), "", 1, MSG_DONTWAIT);
  });
  worker::Reply reply;
  EXPECT_EQ(ErrorOf(channel.Receive(reply, [] { return absl::DeadlineExceededError("late"); })),
            "late");
}

}  // namespace
}  // namespace hone
