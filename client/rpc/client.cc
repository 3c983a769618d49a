#include "client/rpc/client.h"

#include <grpc/support/log.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/security/credentials.h>

#include <fstream>
#include <mutex>
#include <optional>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/time/clock.h"
#include "client/rpc/local_workload.h"
#include "core/base/home.h"
#include "core/base/pem.h"
#include "core/base/private_files.h"
#include "core/base/text.h"

namespace hone::rpc {
namespace {

using google::protobuf::FieldDescriptor;

constexpr size_t kChunkBytes = 2 << 20;
constexpr int kPageSize = 1000;

bool IsHostAndPort(const std::string& target) {
  const size_t colon = target.rfind(':');
  uint32_t port = 0;
  return colon != 0 && colon != std::string::npos &&
         target.find_first_of("/@ ") == std::string::npos &&
         absl::SimpleAtoi(target.substr(colon + 1), &port);
}

// TCP always has TLS.
absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> CredentialsFor(const Address& address) {
  if (!address.is_remote()) return grpc::InsecureChannelCredentials();
  if (!IsHostAndPort(address.target)) return Invalid("HONE_ADDRESS must be HOST:PORT or unix:PATH");
  if (address.certificate.empty() != address.key.empty()) {
    return Invalid("HONE_CLIENT_CERT and HONE_CLIENT_KEY go together");
  }
  grpc::SslCredentialsOptions tls;
  HONE_ASSIGN_OR_RETURN(tls.pem_root_certs, ReadAuthorities(address.authorities));
  if (!address.key.empty()) {
    HONE_ASSIGN_OR_RETURN(const KeyPair pair, ReadKeyPair(address.certificate, address.key));
    tls.pem_cert_chain = pair.certificates;
    tls.pem_private_key = pair.key;
  }
  if (address.token_file.empty()) return grpc::SslCredentials(tls);
  HONE_ASSIGN_OR_RETURN(const std::vector<std::string> tokens,
                        ReadTokens(address.token_file, "HONE_TOKEN_FILE"));
  return grpc::CompositeChannelCredentials(grpc::SslCredentials(tls),
                                           grpc::AccessTokenCredentials(tokens[0]));
}

grpc::ChannelArguments ChannelArgumentsFor(const Address& address, absl::Duration timeout) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // Otherwise a new client would inherit the back-off of an earlier one with the same address.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (timeout < absl::Hours(1)) {
    // This sets how long connecting may take. If that ended before the call's deadline, a silent
    // daemon would look like a missing one, and the caller would wait for it again.
    arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS,
                     static_cast<int>(absl::ToInt64Milliseconds(timeout + absl::Seconds(1))));
  }
  if (address.is_remote()) {  // A network link may go silent without closing.
    constexpr int kKeepaliveMs = 10'000;
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kKeepaliveMs);
    arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kKeepaliveMs);
    arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  }
  return arguments;
}

const FieldDescriptor* FindField(const Client::Message& message, const char* name) {
  return message.GetDescriptor()->FindFieldByName(name);
}

// Appends a page's items, which are its repeated messages, to `list`, and copies its
// next_page_token. The other fields, such as the notices, are the same on every page.
void AppendPage(Client::Message& page, Client::Message& list) {
  const FieldDescriptor* const token = FindField(page, "next_page_token");
  std::vector<const FieldDescriptor*> fields;
  page.GetReflection()->ListFields(page, &fields);
  for (const FieldDescriptor* const field : fields) {
    const bool holds_items = field->is_repeated() && field->message_type() != nullptr;
    if (!holds_items && field != token) page.GetReflection()->ClearField(&page, field);
  }
  list.GetReflection()->ClearField(&list, token);
  list.MergeFrom(page);
}

}  // namespace

struct Client::Connection {
  // Returns what to tell the user when nothing answers, given gRPC's own message.
  std::string UnreachableText(const std::string& cause) const {
    if (home) return absl::StrCat("lost honed (", cause, "); its log is ", home->log().string());
    std::string text = absl::StrCat("cannot reach honed at ", address.target, " (", cause, ")");
    if (!address.is_remote()) return text;
    // gRPC does not say which side of TLS refused, or why.
    return absl::StrCat(
        text, "; if it runs, HONE_SERVER_CA must vouch for a certificate that names that host",
        address.certificate.empty() ? "" : ", and its tls-client-ca for HONE_CLIENT_CERT");
  }

  Address address;
  absl::Duration timeout;
  std::optional<Home> home;  // Held open, since the channel reaches the socket through it.
  std::shared_ptr<grpc::Channel> channel;

  std::mutex mutex;  // Guards the members below.
  std::set<grpc::ClientContext*> active_calls;
  bool cancelled = false;
};

// One call, with the connection's timeout, that Client::Cancel() can end. To gRPC, a method of any
// kind is a stream in both directions. Each function here blocks until its step is complete.
class Client::ActiveCall {
 public:
  ActiveCall(Connection& connection, const std::string& method) : connection_(connection) {
    context_.set_deadline(absl::ToChronoTime(absl::Now() + connection.timeout));
    {
      const std::scoped_lock lock(connection.mutex);
      connection.active_calls.insert(&context_);
      if (connection.cancelled) context_.TryCancel();
    }
    stream_ = grpc::TemplatedGenericStub<Message, Message>(connection.channel)
                  .PrepareCall(&context_, "/hone.v1.Hone/" + method, &queue_);
    stream_->StartCall(this);
    Wait();
  }
  ~ActiveCall() {
    const std::scoped_lock lock(connection_.mutex);
    connection_.active_calls.erase(&context_);
  }

  // Returns false if the call has ended. Finish() then says why.
  bool Write(const Message& request, grpc::WriteOptions options = {}) {
    stream_->Write(request, options, this);
    return Wait();
  }

  // Returns false if there are no more responses.
  bool Read(Message& response) {
    stream_->Read(&response, this);
    return Wait();
  }

  void EndWrites() {
    stream_->WritesDone(this);
    Wait();
  }

  // Reads each response into `response`. Without `on_response`, the daemon must send one.
  absl::Status Finish(Message& response,
                      const std::function<absl::Status()>& on_response = nullptr) {
    absl::Status status;
    bool has_response = false;
    while (status.ok() && Read(response)) {
      has_response = true;
      if (on_response) status = on_response();
    }
    if (!status.ok()) context_.TryCancel();
    grpc::Status ending;
    stream_->Finish(&ending, this);
    Wait();
    status.Update(Translate(ending));
    if (!on_response && !has_response) status.Update(absl::InternalError("honed sent no response"));
    return status;
  }

 private:
  // Returns whether the step that was last started has succeeded.
  bool Wait() {
    void* tag = nullptr;
    bool succeeded = false;
    return queue_.Next(&tag, &succeeded) && succeeded;
  }

  absl::Status Translate(const grpc::Status& status) const {
    absl::Status result(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
    if (!absl::IsUnavailable(result) && !absl::IsDeadlineExceeded(result)) return result;
    return {result.code(), connection_.UnreachableText(status.error_message())};
  }

  Connection& connection_;
  grpc::CompletionQueue queue_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientAsyncReaderWriter<Message, Message>> stream_;
};

class Client::ActiveAttachCall : public AttachCall {
 public:
  explicit ActiveAttachCall(Connection& connection) : call_(connection, "Attach") {}

  absl::Status Send(const v1::AttachRequest& request) override {
    return ending_.ok() && call_.Write(request) ? absl::OkStatus() : End();
  }

  absl::Status Receive(v1::AttachResponse& response) override {
    return ending_.ok() && call_.Read(response) ? absl::OkStatus() : End();
  }

 private:
  absl::Status End() {
    if (v1::AttachResponse ignored; ending_.ok()) ending_ = call_.Finish(ignored);
    ending_.Update(absl::CancelledError("the call has ended"));
    return ending_;
  }

  ActiveCall call_;
  absl::Status ending_;
};

std::unique_ptr<AttachCall> Client::Attach() const {
  return std::make_unique<ActiveAttachCall>(*connection_);
}

absl::StatusOr<Client> Client::Open(const Address& address, absl::Duration timeout) {
  const auto connection = std::make_shared<Connection>();
  connection->address = address;
  connection->timeout = timeout;
  std::string target = address.target;
  if (address.is_own()) {
    HONE_ASSIGN_OR_RETURN(connection->home, Home::Open(address.home));
    target = "unix:" + connection->home->ShortSocketPath();
  }
  HONE_ASSIGN_OR_RETURN(const auto credentials, CredentialsFor(address));
  connection->channel =
      grpc::CreateCustomChannel(target, credentials, ChannelArgumentsFor(address, timeout));
  return Client(connection);
}

absl::Status Client::Call(const Message& request, Message& response) const {
  const FieldDescriptor* const page_size = FindField(request, "page_size");
  if (page_size == nullptr || request.GetReflection()->HasField(request, page_size)) {
    return Stream(request, response, nullptr);
  }
  const std::unique_ptr<Message> next(request.New());
  next->CopyFrom(request);
  next->GetReflection()->SetInt32(next.get(), page_size, kPageSize);
  HONE_RETURN_IF_ERROR(Stream(*next, response, nullptr));
  const FieldDescriptor* const token = FindField(response, "next_page_token");
  while (response.GetReflection()->HasField(response, token)) {
    next->GetReflection()->SetString(next.get(), FindField(request, "page_token"),
                                     response.GetReflection()->GetString(response, token));
    const std::unique_ptr<Message> page(response.New());
    HONE_RETURN_IF_ERROR(Stream(*next, *page, nullptr));
    AppendPage(*page, response);
  }
  return absl::OkStatus();
}

// Call() passes no `on_response`, which picks a method that gives one response.
absl::Status Client::Stream(const Message& request, Message& response,
                            const std::function<absl::Status()>& on_response) const {
  for (int k = 0; k < HoneService().method_count(); ++k) {
    const google::protobuf::MethodDescriptor& method = *HoneService().method(k);
    if (method.input_type() == request.GetDescriptor() &&
        method.output_type() == response.GetDescriptor() &&
        method.server_streaming() == (on_response != nullptr)) {
      ActiveCall call(*connection_, method.name());
      call.Write(request, grpc::WriteOptions().set_last_message());
      return call.Finish(response, on_response);
    }
  }
  return absl::InternalError(absl::StrCat("no such method takes ", request.GetTypeName(),
                                          " and gives ", response.GetTypeName()));
}

absl::StatusOr<std::string> Client::Register(const std::string& workload, const Bundle* bundle,
                                             Naming naming) const {
  if (bundle == nullptr) return ValidUtf8(workload);
  v1::RegisterWorkloadRequest request;
  request.set_manifest_path(ValidUtf8(bundle->manifest_path));
  request.set_keep_name(naming == Naming::kKeep);
  return SendFiles(std::move(request), bundle->files);
}

absl::StatusOr<std::string> Client::RegisterConstants(
    const v1::StudySelector& study, const std::map<std::string, std::string>& constants) const {
  v1::RegisterWorkloadRequest request;
  *request.mutable_constants_of() = study;
  return SendFiles(std::move(request), constants);
}

absl::StatusOr<std::string> Client::SendFiles(
    v1::RegisterWorkloadRequest request, const std::map<std::string, std::string>& files) const {
  ActiveCall call(*connection_, "RegisterWorkload");
  if (files.empty()) call.Write(request);
  v1::FileChunk& chunk = *request.add_chunks();
  for (const auto& [path, content] : files) {
    chunk.set_path(ValidUtf8(path));
    size_t offset = 0;
    do {
      chunk.set_content(content.substr(offset, kChunkBytes));
      offset += kChunkBytes;
    } while (call.Write(request) && offset < content.size());
  }
  call.EndWrites();
  v1::RegisterWorkloadResponse response;
  HONE_RETURN_IF_ERROR(call.Finish(response));
  return response.workload().id();
}

absl::StatusOr<v1::Version> Client::RegisterVersion(const std::string& given) const {
  const std::filesystem::path path = given;
  if (std::error_code error; std::filesystem::is_regular_file(path, error) &&
                             path.extension() != ".toml" && path.extension() != ".json") {
    std::ifstream archive(path, std::ios::binary);
    if (!archive) return Invalid("cannot read ", given);
    v1::ImportRequest request;
    request.set_only_workloads(true);
    HONE_ASSIGN_OR_RETURN(const v1::ImportResponse response,
                          At(given, Import(archive, std::move(request))));
    return response.version();
  }
  HONE_ASSIGN_OR_RETURN(const LocalWorkload local, ReadIfPath(given));
  v1::Version version;
  HONE_ASSIGN_OR_RETURN(*version.add_workloads(),
                        Register(given, local.bundle.get(), Naming::kKeep));
  return version;
}

absl::StatusOr<v1::ImportResponse> Client::Import(std::istream& archive,
                                                  v1::ImportRequest request) const {
  ActiveCall call(*connection_, "Import");
  std::string& piece = *request.mutable_content();
  do {
    piece.resize(kChunkBytes);
    piece.resize(archive.read(piece.data(), kChunkBytes).gcount());
  } while (call.Write(request) && archive);
  call.EndWrites();
  v1::ImportResponse response;
  HONE_RETURN_IF_ERROR(call.Finish(response));
  return response;
}

void Client::Cancel() const {
  const std::scoped_lock lock(connection_->mutex);
  connection_->cancelled = true;
  for (grpc::ClientContext* const context : connection_->active_calls) context->TryCancel();
}

const google::protobuf::ServiceDescriptor& HoneService() {
  return *v1::StopRequest::descriptor()->file()->FindServiceByName("Hone");
}

void SilenceGrpc() {
  gpr_set_log_function([](gpr_log_func_args* /*entry*/) {});
}

}  // namespace hone::rpc
