#include "client/rpc/client.h"

#include <gmock/gmock.h>
#include <grpcpp/grpcpp.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "absl/strings/str_cat.h"
#include "hone/v1/service.grpc.pb.h"
#include "tests/support/results.h"

namespace hone::rpc {
namespace {

using testing::Property;

// Lists three trials, one on each page, and streams answers until its caller goes away.
class ClientTest : public testing::Test, public v1::Hone::Service {
 protected:
  // Keeps gRPC initialized, since shutting it down can take 10 s after a socket has been full.
  static void SetUpTestSuite() { grpc_init(); }

  Client Open(absl::Duration timeout = absl::InfiniteDuration()) const {
    return Must(Client::Open({.target = target_}, timeout));
  }

 private:
  grpc::Status ListTrials(grpc::ServerContext*, const v1::ListTrialsRequest* request,
                          v1::ListTrialsResponse* response) override {
    const int id = request->page_token().empty() ? 1 : std::stoi(request->page_token());
    response->add_trials()->set_id(id);
    response->add_notices(request->study().workload());
    if (id < 3) response->set_next_page_token(absl::StrCat(id + 1));
    return {};
  }

  grpc::Status GetBest(grpc::ServerContext*, const v1::GetBestRequest*,
                       v1::GetBestResponse*) override {
    return {grpc::NOT_FOUND, "unknown workload"};
  }

  grpc::Status WatchBest(grpc::ServerContext*, const v1::GetBestRequest*,
                         grpc::ServerWriter<v1::GetBestResponse>* writer) override {
    while (writer->Write({})) continue;
    return {};
  }

  const std::string target_ = absl::StrCat("unix:", testing::TempDir(), "hone-rpc-", getpid());
  const std::unique_ptr<grpc::Server> server_ =
      grpc::ServerBuilder()
          .AddListeningPort(target_, grpc::InsecureServerCredentials())
          .RegisterService(this)
          .BuildAndStart();
};

TEST_F(ClientTest, JoinsPagesWithoutRepeatingNotices) {
  v1::ListTrialsRequest request;
  request.mutable_study()->set_workload("blur");
  const auto list = Must(Open().Call<v1::ListTrialsResponse>(request));
  EXPECT_THAT(list.trials(), ElementsAre(Property(&v1::Trial::id, 1), Property(&v1::Trial::id, 2),
                                         Property(&v1::Trial::id, 3)));
  EXPECT_THAT(list.notices(), ElementsAre("blur"));
  EXPECT_EQ(list.next_page_token(), "");
}

TEST_F(ClientTest, GivesOnePageIfTheRequestSetsItsSize) {
  v1::ListTrialsRequest request;
  request.set_page_size(1);
  const auto page = Must(Open().Call<v1::ListTrialsResponse>(request));
  EXPECT_EQ(page.trials_size(), 1);
  EXPECT_EQ(page.next_page_token(), "2");
}

TEST_F(ClientTest, PassesOnTheDaemonsError) {
  EXPECT_EQ(Open().Call<v1::GetBestResponse>(v1::GetBestRequest()).status(),
            absl::NotFoundError("unknown workload"));
}

TEST_F(ClientTest, RefusesTypesThatMatchNoMethod) {
  const absl::Status status = Open().Call<v1::PinResponse>(v1::GetBestRequest()).status();
  EXPECT_THAT(status.ToString(),
              HasSubstr("INTERNAL: no such method takes hone.v1.GetBestRequest"));
}

TEST_F(ClientTest, AnErrorFromTheCallbackEndsAStream) {
  const auto refuse = [](const auto&) { return absl::DataLossError("disk full"); };
  EXPECT_EQ(Open().Stream<v1::GetBestResponse>(v1::GetBestRequest(), refuse),
            absl::DataLossError("disk full"));
}

TEST_F(ClientTest, CancelEndsAStreamAndFailsLaterCalls) {
  const Client client = Open();
  const auto cancel = [&](const auto&) {
    client.Cancel();
    return absl::OkStatus();
  };
  EXPECT_TRUE(absl::IsCancelled(client.Stream<v1::GetBestResponse>(v1::GetBestRequest(), cancel)));
  EXPECT_TRUE(absl::IsCancelled(client.Call<v1::GetBestResponse>(v1::GetBestRequest()).status()));
}

TEST_F(ClientTest, TheTimeoutEndsAStream) {
  const auto ignore = [](const auto&) { return absl::OkStatus(); };
  const absl::Status status =
      Open(absl::Milliseconds(20)).Stream<v1::GetBestResponse>(v1::GetBestRequest(), ignore);
  EXPECT_THAT(status.ToString(), HasSubstr("DEADLINE_EXCEEDED: cannot reach honed at unix:"));
}

}  // namespace
}  // namespace hone::rpc
