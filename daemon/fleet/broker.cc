#include "daemon/fleet/broker.h"

#include <utility>

#include "core/base/status.h"
#include "daemon/fleet/wire.h"

namespace hone::fleet {
namespace {

using StreamInfo = NatsHandle<jsStreamInfo, jsStreamInfo_Destroy>;
using Message = NatsHandle<natsMsg, natsMsg_Destroy>;

constexpr const char* kResultsStream = "HONE_RESULTS";
constexpr const char* kClaimsBucket = "HONE_CLAIMS";
constexpr const char* kWinnersBucket = "HONE_WINNERS";
constexpr const char* kAllWinners = "$KV.HONE_WINNERS.>";

constexpr int64_t kResultsBytes = int64_t{1} << 30;
constexpr int64_t kBucketBytes = int64_t{128} << 20;
constexpr absl::Duration kResultsAge = absl::Hours(90 * 24);
constexpr absl::Duration kDuplicateWindow = absl::Minutes(10);
constexpr int kHeaderBytes = 512;

constexpr absl::Duration kShortestLease = absl::Seconds(1);
constexpr absl::Duration kLongestLease = absl::Minutes(10);
// libnats replaces a subscription's consumer when the heartbeats stop, as when its server has died.
constexpr absl::Duration kHeartbeat = absl::Seconds(2);

int SizeOf(const std::string& body) { return static_cast<int>(body.size()); }

std::string BodyOf(const void* data, int size) {
  return size > 0 ? std::string(static_cast<const char*>(data), size) : std::string();
}

}  // namespace

StreamTopic StreamTopic::Results(const std::string& study_key) {
  return {kResultsStream, "hone.results." + study_key};
}

StreamTopic StreamTopic::Claims(const std::string& keys) {
  return {"KV_HONE_CLAIMS", "$KV.HONE_CLAIMS." + keys};
}

StreamTopic StreamTopic::Winners(const std::string& keys) {
  return {"KV_HONE_WINNERS", "$KV.HONE_WINNERS." + keys};
}

absl::StatusOr<std::optional<Delivery>> Subscription::Next(absl::Duration wait) {
  Message message;
  const natsStatus status =
      natsSubscription_NextMsg(message.out(), subscription_, absl::ToInt64Milliseconds(wait));
  if (status == NATS_TIMEOUT) return std::nullopt;
  HONE_RETURN_IF_ERROR(ToStatus("cannot read", status));
  NatsHandle<jsMsgMetaData, jsMsgMetaData_Destroy> about;
  HONE_RETURN_IF_ERROR(ToStatus("cannot read", natsMsg_GetMetaData(about.out(), message.get())));
  return Delivery{about.get()->Sequence.Stream, natsMsg_GetSubject(message.get()),
                  BodyOf(natsMsg_GetData(message.get()), natsMsg_GetDataLength(message.get()))};
}

absl::StatusOr<std::shared_ptr<Broker>> Broker::Open(std::shared_ptr<NatsConnection> connection,
                                                     const FleetSettings& settings) {
  auto broker = std::make_shared<Broker>();
  broker->reconnect_count_ = connection->reconnect_count();
  broker->connection_ = std::move(connection);
  jsOptions options;
  jsOptions_Init(&options);
  options.Wait = absl::ToInt64Milliseconds(settings.timeout);
  HONE_RETURN_IF_ERROR(ToStatus(
      "JetStream",
      natsConnection_JetStream(broker->jetstream_.out(), broker->connection_->get(), &options)));
  HONE_RETURN_IF_ERROR(broker->OpenStream(settings.replicas));

  kvConfig config;
  kvConfig_Init(&config);
  config.MaxValueSize = kMostMessageBytes + kHeaderBytes;
  config.MaxBytes = kBucketBytes;
  config.Replicas = settings.replicas;
  config.Bucket = kWinnersBucket;
  config.TTL = absl::ToInt64Nanoseconds(kResultsAge);
  HONE_RETURN_IF_ERROR(broker->OpenBucket(config, broker->winners_));
  config.Bucket = kClaimsBucket;
  config.TTL = absl::ToInt64Nanoseconds(settings.lease);
  HONE_RETURN_IF_ERROR(broker->OpenBucket(config, broker->claims_));

  NatsHandle<kvStatus, kvStatus_Destroy> claims;
  HONE_RETURN_IF_ERROR(
      ToStatus(kClaimsBucket, kvStore_Status(claims.out(), broker->claims_.get())));
  broker->lease_ = absl::Nanoseconds(kvStatus_TTL(claims.get()));
  if (broker->lease_ < kShortestLease || broker->lease_ > kLongestLease) {
    return FailedPrecondition("the bucket ", kClaimsBucket,
                              " needs an expiry from 1 s to 10 min, which is the lease");
  }
  return broker;
}

absl::Status Broker::OpenStream(int replicas) {
  StreamInfo info;
  natsStatus status =
      js_GetStreamInfo(info.out(), jetstream_.get(), kResultsStream, nullptr, nullptr);
  if (status == NATS_NO_RESPONDERS) {
    return absl::UnavailableError("JetStream does not answer; is it enabled (nats-server -js)?");
  }
  if (status == NATS_NOT_FOUND) {
    const std::string description = "Hone's results, " + RandomName();
    const char* subjects = "hone.results.*";
    jsStreamConfig config;
    jsStreamConfig_Init(&config);
    config.Name = kResultsStream;
    config.Description = description.c_str();
    config.Subjects = &subjects;
    config.SubjectsLen = 1;
    config.MaxBytes = kResultsBytes;
    config.MaxAge = absl::ToInt64Nanoseconds(kResultsAge);
    config.MaxMsgsPerSubject = kMostReportsOfStudy;
    config.MaxMsgSize = kMostMessageBytes + kHeaderBytes;
    config.Duplicates = absl::ToInt64Nanoseconds(kDuplicateWindow);
    config.Replicas = replicas;
    jsErrCode code{};
    status = js_AddStream(info.out(), jetstream_.get(), &config, nullptr, &code);
    if (code == JSStreamNameExistErr) {  // Another node was quicker.
      status = js_GetStreamInfo(info.out(), jetstream_.get(), kResultsStream, nullptr, nullptr);
    }
  }
  HONE_RETURN_IF_ERROR(ToStatus(kResultsStream, status));
  const char* const description = info.get()->Config->Description;
  stream_identity_ = description != nullptr ? description : "";
  return absl::OkStatus();
}

absl::Status Broker::OpenBucket(kvConfig config, Bucket& bucket) {
  natsStatus status = js_KeyValue(bucket.out(), jetstream_.get(), config.Bucket);
  if (status == NATS_NOT_FOUND) status = js_CreateKeyValue(bucket.out(), jetstream_.get(), &config);
  return ToStatus(config.Bucket, status);
}

absl::Status Broker::Publish(const std::string& study_key, const std::string& id,
                             const std::string& body) {
  jsPubOptions options;
  jsPubOptions_Init(&options);
  options.MsgId = id.c_str();
  return ToStatus("cannot publish", js_Publish(nullptr, jetstream_.get(),
                                               StreamTopic::Results(study_key).subjects.c_str(),
                                               body.data(), SizeOf(body), &options, nullptr));
}

absl::Status Broker::PutWinner(const std::string& key, const std::string& body) {
  return ToStatus("cannot publish a winner",
                  kvStore_Put(nullptr, winners_.get(), key.c_str(), body.data(), SizeOf(body)));
}

absl::StatusOr<std::optional<uint64_t>> Broker::Acquire(const std::string& key,
                                                        const std::string& body,
                                                        uint64_t revision) {
  // A write fails if the key has changed, and it may change again before it is read.
  constexpr int kAttempts = 3;
  absl::Status refusal;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    uint64_t written = 0;
    const natsStatus status = revision == 0 ? kvStore_Create(&written, claims_.get(), key.c_str(),
                                                             body.data(), SizeOf(body))
                                            : kvStore_Update(&written, claims_.get(), key.c_str(),
                                                             body.data(), SizeOf(body), revision);
    if (status == NATS_OK) return written;
    refusal = ToStatus("cannot claim", status);
    if (status != NATS_ERR) break;
    NatsHandle<kvEntry, kvEntry_Destroy> entry;
    const natsStatus found = kvStore_Get(entry.out(), claims_.get(), key.c_str());
    revision = 0;
    if (found == NATS_NOT_FOUND) continue;
    HONE_RETURN_IF_ERROR(ToStatus("cannot read a claim", found));
    if (BodyOf(kvEntry_Value(entry.get()), kvEntry_ValueLen(entry.get())) != body)
      return std::nullopt;
    revision = kvEntry_Revision(entry.get());
  }
  return refusal;
}

absl::Status Broker::Release(const std::string& key) {
  return ToStatus("cannot release a claim", kvStore_Delete(claims_.get(), key.c_str()));
}

absl::StatusOr<uint64_t> Broker::Last(const StreamTopic& topic) {
  if (topic.subjects == kAllWinners) {  // This spares the server a search of every key.
    StreamInfo info;
    HONE_RETURN_IF_ERROR(ToStatus(topic.stream, js_GetStreamInfo(info.out(), jetstream_.get(),
                                                                 topic.stream, nullptr, nullptr)));
    return info.get()->State.Msgs == 0 ? 0 : info.get()->State.LastSeq;
  }
  Message message;
  jsErrCode code{};
  const natsStatus status = js_GetLastMsg(message.out(), jetstream_.get(), topic.stream,
                                          topic.subjects.c_str(), nullptr, &code);
  if (code == JSNoMessageFoundErr) return 0;
  HONE_RETURN_IF_ERROR(ToStatus(topic.stream, status));
  return natsMsg_GetSequence(message.get());
}

absl::StatusOr<std::unique_ptr<Subscription>> Broker::Follow(const StreamTopic& topic,
                                                             uint64_t after) {
  jsSubOptions options;
  jsSubOptions_Init(&options);
  options.Stream = topic.stream;
  options.Ordered = true;
  options.Config.Heartbeat = absl::ToInt64Nanoseconds(kHeartbeat);
  options.Config.DeliverPolicy = js_DeliverByStartSequence;
  options.Config.OptStartSeq = after + 1;
  natsSubscription* subscription = nullptr;
  HONE_RETURN_IF_ERROR(
      ToStatus(topic.stream, js_SubscribeSync(&subscription, jetstream_.get(),
                                              topic.subjects.c_str(), nullptr, &options, nullptr)));
  return std::make_unique<Subscription>(connection_, subscription);
}

}  // namespace hone::fleet
