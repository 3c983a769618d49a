// The C functions that the Python package calls; client/python/hone/_native.py declares the same.
// The two are installed together, so they may change freely.
//
// A negative result is a failure: -1 minus its Error::Code, or else kOtherFailure.
// hone_python_text() then has its message.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/container/inlined_vector.h"
#include "client/cpp/attachment.h"
#include "client/cpp/background_call.h"
#include "client/cpp/client_impl.h"
#include "client/cpp/errors.h"
#include "client/cpp/fork_guard.h"
#include "client/cpp/plain_json.h"
#include "client/rpc/local_workload.h"
#include "core/base/text.h"
#include "core/workload/data/element.h"
#include "core/workload/data/image_format.h"
#include "core/workload/study.h"

namespace hone::library {

// A workload at some sizes.
struct PythonStudy {
  const char* workload;
  int64_t objective;  // An Objective.
  int64_t size_count;
  const char* const* size_names;
  const int64_t* size_values;
};

using PythonOperation = std::shared_ptr<ServedStudy>;

// The names of a call's arguments: first the buffers, and then the scalars.
struct PythonNames {
  size_t buffer_count;
  size_t scalar_count;
  const char* const* names;
  const size_t* scalar_bytes;
};

// The start of a call's arguments. Two words follow for each buffer: its cl_mem and its offset, or
// on the host its address and size in bytes. Then come the events to wait for, and then the
// scalars' bytes.
struct PythonCall {
  const PythonNames* names;
  void* queue;  // A cl_command_queue, or for a client of CUDA's a stream.
  size_t event_count;
  cl_event done;  // Gets the run's event, in OpenCL.
};

namespace {

constexpr int64_t kOtherFailure = -100;
constexpr std::chrono::milliseconds kInterruptLatency(50);

thread_local std::string last_text;

template <typename Body>
int64_t Catching(const Body& body) noexcept {
  try {
    return TranslatingErrors(body);
  } catch (const Error& error) {
    last_text = error.what();
    return -1 - static_cast<int64_t>(error.code());
  } catch (const std::exception& error) {
    last_text = error.what();
    return kOtherFailure;
  }
}

absl::InlinedVector<Size, 8> SizesOf(const PythonStudy& study) {
  absl::InlinedVector<Size, 8> sizes;
  for (int64_t k = 0; k < study.size_count; ++k) {
    sizes.emplace_back(study.size_names[k], study.size_values[k]);
  }
  return sizes;
}

// A call's arguments, as the library takes them.
template <typename AnyBinding>
class PythonArguments {
 public:
  explicit PythonArguments(const PythonCall& call) {
    const PythonNames& names = *call.names;
    const auto* next = reinterpret_cast<void* const*>(&call + 1);
    for (size_t k = 0; k < names.buffer_count; ++k, next += 2) {
      using Pointer = std::conditional_t<std::is_same_v<AnyBinding, Binding>, cl_mem, std::byte*>;
      bindings_.emplace_back(names.names[k], static_cast<Pointer>(next[0]),
                             reinterpret_cast<size_t>(next[1]));
    }
    for (size_t k = 0; k < call.event_count; ++k) events_.push_back(static_cast<cl_event>(*next++));
    const auto* bytes = reinterpret_cast<const std::byte*>(next);
    for (size_t k = 0; k < names.scalar_count; bytes += names.scalar_bytes[k++]) {
      bindings_.emplace_back(names.names[names.buffer_count + k], 0).value =
          Value(bytes, names.scalar_bytes[k]);
    }
  }

  List<AnyBinding> bindings() const { return {bindings_.size(), bindings_.data()}; }
  List<cl_event> events() const { return {events_.size(), events_.data()}; }

 private:
  absl::InlinedVector<AnyBinding, 12> bindings_;
  absl::InlinedVector<cl_event, 8> events_;
};

cl_command_queue QueueOf(const ClientImpl& client, const PythonCall& call) {
  return client.takes_streams() ? client.QueueOf({call.queue})
                                : static_cast<cl_command_queue>(call.queue);
}

cl_event* DoneOf(const ClientImpl& client, PythonCall& call) {
  return client.takes_streams() ? nullptr : &call.done;
}

// A buffer or a scalar at any sizes, with each extent as its expression's text.
nlohmann::json DescribeSpec(const BufferSpec& spec) {
  nlohmann::json described = {{"name", spec.name},
                              {"type", ElementOf(spec.type).name},
                              {"is_input", spec.is_input() || spec.traits.partial()},
                              {"is_output", spec.is_output()},
                              {"is_constant", spec.traits.constant()},
                              {"is_record", spec.traits.has_record()},
                              {"shape", nlohmann::json::array()}};
  for (const Formula& extent : spec.shape) described["shape"].push_back(extent.expression.text());
  return described;
}

nlohmann::json DescribeLayout(const v1::Buffer& buffer) {
  nlohmann::json layout = PlainJson(buffer);
  layout["dtype"] = ElementOf(buffer.type()).numpy_name;
  for (int k = 0; k < buffer.record().fields_size(); ++k) {
    layout["record"]["fields"][k]["dtype"] = ElementOf(buffer.record().fields(k).type()).numpy_name;
  }
  if (!buffer.has_image()) return layout;
  const ImageFormat format = ImageFormatOf(buffer);
  layout["image"] = {format.channel_order, format.channel_type};
  layout["on_buffer"] = buffer.image().on_buffer();
  return layout;
}

nlohmann::json DescribeParameters(const Parameters& parameters) {
  nlohmann::json described = {{"buffers", nlohmann::json::array()},
                              {"scalars", nlohmann::json::array()}};
  for (const v1::Buffer& buffer : parameters.buffers)
    described["buffers"].push_back(DescribeLayout(buffer));
  for (const v1::Buffer& scalar : parameters.scalars)
    described["scalars"].push_back(DescribeLayout(scalar));
  return described;
}

// Gives the plan's serial number. Unless that is `known`, the text describes the plan, in JSON.
int64_t DescribePlan(Executable& executable, int64_t known) {
  if (executable.serial_number() == known) return known;
  const Choice& choice = executable.choice();
  nlohmann::json plan = {{"provenance", ToString(choice.provenance)},
                         {"checked", choice.checked},
                         {"checked_in_range", choice.checked_in_range},
                         {"strategy", choice.strategy},
                         {"params", choice.params}};
  plan.update(DescribeParameters(executable.parameters()));
  last_text = plan.dump();
  return executable.serial_number();
}

// Calls the client's `method` on arrays in the host's memory, and returns what DescribePlan() does.
template <auto method>
int64_t CallWithHostArrays(ClientImpl& client, const PythonStudy& study, int64_t known,
                           const PythonCall& call) {
  return Catching([&] {
    const auto sizes = SizesOf(study);
    const PythonArguments<HostBinding> arguments(call);
    return DescribePlan(
        *(client.*method)(study.workload, {sizes.size(), sizes.data()}, arguments.bindings()),
        known);
  });
}

}  // namespace

extern "C" {

// What the last call on this thread had to say.
const char* hone_python_text() { return last_text.c_str(); }

// Python waits for a check by calling again, so that it can be interrupted.
int64_t hone_python_open(ClientImpl** client, cl_context context, cl_device_id device,
                         bool allow_unchecked, bool start_daemon, bool warm, int64_t objective,
                         bool trust_ranges) {
  return Catching([&] {
    *client = new ClientImpl(context, device,
                             {allow_unchecked, start_daemon, warm, /*check_wait=*/{},
                              static_cast<Objective>(objective), trust_ranges});
    return 0;
  });
}

int64_t hone_python_open_cuda(ClientImpl** client, int64_t ordinal, bool allow_unchecked,
                              bool start_daemon, bool warm, int64_t objective, bool trust_ranges) {
  return Catching([&] {
    *client =
        new ClientImpl(CudaDevice{static_cast<int>(std::clamp<int64_t>(ordinal, -1, INT_MAX))},
                       {allow_unchecked, start_daemon, warm, /*check_wait=*/{},
                        static_cast<Objective>(objective), trust_ranges});
    return 0;
  });
}

void hone_python_close(ClientImpl* client) { ClientImpl::Deleter()(client); }

// The functions that take `known` return what DescribePlan() does.
int64_t hone_python_lookup(ClientImpl* client, const PythonStudy* study, int64_t known) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    const auto objective = static_cast<Objective>(study->objective);
    return DescribePlan(
        *client->Find(study->workload, {sizes.size(), sizes.data()}, objective)->Current(), known);
  });
}

int64_t hone_python_run(ClientImpl* client, const PythonStudy* study, int64_t known,
                        PythonCall* call) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    const PythonArguments<Binding> arguments(*call);
    return DescribePlan(
        *client->Run(QueueOf(*client, *call), study->workload, {sizes.size(), sizes.data()},
                     arguments.bindings(), arguments.events(), DoneOf(*client, *call)),
        known);
  });
}

// Python has seen that outputs are writable.
int64_t hone_python_run_on_host(ClientImpl* client, const PythonStudy* study, int64_t known,
                                const PythonCall* call) {
  return CallWithHostArrays<&ClientImpl::RunOnHost>(*client, *study, known, *call);
}

int64_t hone_python_compute(ClientImpl* client, const PythonStudy* study, int64_t known,
                            const PythonCall* call) {
  return CallWithHostArrays<&ClientImpl::Compute>(*client, *study, known, *call);
}

// The text then describes the buffers and the scalars, in JSON.
int64_t hone_python_describe(ClientImpl* client, const PythonStudy* study) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    last_text =
        DescribeParameters(client->ParametersOf(study->workload, {sizes.size(), sizes.data()}))
            .dump();
    return 0;
  });
}

// The text then describes the manifest's name, sizes, buffers and scalars, in JSON. It needs no
// client, and starts no driver.
int64_t hone_python_read_manifest(const char* name) {
  return Catching([&] {
    RefuseInForkedChild();
    const auto workload = ValueOrThrow(DaemonLink({}).GetWorkload(name, /*may_start_daemon=*/true));
    nlohmann::json described = {{"name", workload->name},
                                {"id", workload->id},
                                {"language", LanguageOf(workload->language).name},
                                {"sizes", workload->default_sizes},
                                {"buffers", nlohmann::json::array()},
                                {"scalars", nlohmann::json::array()}};
    for (const BufferSpec& spec : workload->buffers)
      described["buffers"].push_back(DescribeSpec(spec));
    for (const BufferSpec& spec : workload->scalars)
      described["scalars"].push_back(DescribeSpec(spec));
    last_text = described.dump();
    return 0;
  });
}

int64_t hone_python_prepare(PythonOperation** operation, ClientImpl* client,
                            const PythonStudy* study, const PythonCall* call, bool frozen,
                            bool tune_on_constants) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    const PythonArguments<Binding> constants(*call);
    *operation = new PythonOperation(
        client->Prepare(QueueOf(*client, *call), study->workload, {sizes.size(), sizes.data()},
                        constants.bindings(), {frozen, tune_on_constants}));
    return 0;
  });
}

// Of `study`, this reads only the sizes.
int64_t hone_python_resize_operation(PythonOperation** operation, ClientImpl* client,
                                     const PythonOperation* original, const PythonStudy* study) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    *operation = new PythonOperation(client->AtSizes(**original, {sizes.size(), sizes.data()}));
    return 0;
  });
}

void hone_python_free_operation(PythonOperation* operation) { delete operation; }

int64_t hone_python_run_operation(ClientImpl* client, const PythonOperation* operation,
                                  int64_t known, PythonCall* call) {
  return Catching([&] {
    const PythonArguments<Binding> arguments(*call);
    return DescribePlan(*client->Run(QueueOf(*client, *call), **operation, arguments.bindings(),
                                     arguments.events(), DoneOf(*client, *call)),
                        known);
  });
}

int64_t hone_python_refresh(ClientImpl* client, const PythonOperation* operation, int64_t known,
                            bool to_latest) {
  return Catching([&] {
    client->Refresh(**operation, to_latest);
    return DescribePlan(*(*operation)->Current(), known);
  });
}

// Where the daemon is, as the environment says now.
int64_t hone_python_read_address(rpc::Address** address) {
  return Catching([&] {
    *address = new rpc::Address(rpc::Address::FromEnvironment());
    return 0;
  });
}

void hone_python_free_address(rpc::Address* address) { delete address; }

int64_t hone_python_start_call(BackgroundCall** call, const rpc::Address* address,
                               const char* method, const char* json, const char* workload) {
  return Catching([&] {
    RefuseInForkedChild();
    *call = new BackgroundCall({*address, method, json, workload});
    return 0;
  });
}

// Gives 1 with the text as BackgroundCall::Next() gives it, or 0 after waiting for a moment.
int64_t hone_python_next(BackgroundCall* call) {
  return Catching([&] {
    RefuseInForkedChild();
    last_text = ValueOrThrow(call->Next(kInterruptLatency)).value_or("");
    return last_text.empty() ? 0 : 1;
  });
}

void hone_python_end_call(BackgroundCall* call) { delete call; }

// The daemon's first message, with the caller's id, is still to be received.
int64_t hone_python_attach(Attachment** attachment, const rpc::Address* address,
                           const char* workload, const char* digest) {
  return Catching([&] {
    RefuseInForkedChild();
    *attachment = new Attachment(ValueOrThrow(rpc::Client::Open(*address)));
    v1::AttachRequest request;
    request.mutable_introduction()->set_workload(workload);
    request.mutable_introduction()->set_digest(digest);
    (*attachment)->Send(request).IgnoreError();  // Receiving gives the same error.
    return 0;
  });
}

// Waits for a message, and gives the size of its bytes. The text is then as Attachment::Receive()
// gives it.
int64_t hone_python_receive(Attachment* attachment, const char** bytes) {
  return Catching([&] {
    last_text = ValueOrThrow(attachment->Receive());
    *bytes = attachment->bytes().data();
    return std::ssize(attachment->bytes());
  });
}

// These two give 1, or 0 if the call has ended.
int64_t hone_python_send_piece(Attachment* attachment, int64_t buffer, int64_t offset_bytes,
                               const char* data, size_t size_bytes) {
  return Catching([&] {
    v1::AttachRequest request;
    request.mutable_piece()->set_buffer(static_cast<int32_t>(buffer));
    request.mutable_piece()->set_offset_bytes(offset_bytes);
    request.mutable_piece()->set_data(data, size_bytes);
    return attachment->Send(request).ok() ? 1 : 0;
  });
}

int64_t hone_python_send_reply(Attachment* attachment, const char* error, bool accepts) {
  return Catching([&] {
    v1::AttachRequest request;
    request.mutable_reply()->set_error(ValidUtf8(error));
    request.mutable_reply()->set_accepts(accepts);
    return attachment->Send(request).ok() ? 1 : 0;
  });
}

void hone_python_detach(const Attachment* attachment) { attachment->Cancel(); }

void hone_python_free_attachment(Attachment* attachment) { delete attachment; }

// Gives the number of valid candidates of a manifest's first strategy, whatever the device. If they
// fit in `most_rows` rows, each gets the positions of one candidate's values.
int64_t hone_python_list_candidates(const char* manifest, uint32_t* rows, int64_t most_rows) {
  return Catching([&]() -> int64_t {
    const std::shared_ptr<const Study> study = ValueOrThrow(
        Study::Create(ValueOrThrow(rpc::ReadIfPath(manifest)).parsed, {}, std::nullopt));
    const Space& space = study->spaces()[0];
    if (!space.listed() || space.size() > 0x1p62) return INT64_MAX;
    const auto count = static_cast<int64_t>(space.size());
    for (int64_t k = 0; k < count && count <= most_rows; ++k)
      rows = std::ranges::copy(space.At(k), rows).out;
    return count;
  });
}

}  // extern "C"

}  // namespace hone::library
