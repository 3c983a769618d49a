// The C functions that the Python package calls; client/python/hone/_native.py declares the same.
// The two are installed together, so they may change freely.
//
// A negative result is a failure: -1 minus its Error::Code, or else kOtherFailure.
// hone_python_text() then has its message.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/container/inlined_vector.h"
#include "client/cpp/background_call.h"
#include "client/cpp/client_impl.h"
#include "client/cpp/errors.h"
#include "client/cpp/fork_guard.h"
#include "client/cpp/plain_json.h"
#include "core/workload/data/element.h"

namespace hone::library {

// A workload at some sizes. The buffers are known once hone_python_lookup() has described them.
struct PythonStudy {
  const char* workload;
  int64_t objective;  // An Objective.
  int64_t size_count;
  const char* const* size_names;
  const int64_t* size_values;
  int64_t buffer_count;
  const char* const* buffer_names;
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

// Gives the plan's serial number. Unless that is `known`, the text describes the plan, in JSON.
int64_t DescribePlan(Executable& executable, int64_t known) {
  if (executable.serial_number() == known) return known;
  const Choice& choice = executable.choice();
  nlohmann::json plan = {{"provenance", ToString(choice.provenance)},
                         {"checked", choice.checked},
                         {"checked_in_range", choice.checked_in_range},
                         {"strategy", choice.strategy},
                         {"params", choice.params}};
  for (const v1::Buffer& buffer : executable.buffers()) {
    plan["buffers"].push_back(PlainJson(buffer));
    plan["buffers"].back()["dtype"] = ElementOf(buffer.type()).numpy_name;
  }
  last_text = plan.dump();
  return executable.serial_number();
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

void hone_python_close(ClientImpl* client) { ClientImpl::Deleter()(client); }

// The next three return what DescribePlan() does.
int64_t hone_python_lookup(ClientImpl* client, const PythonStudy* study, int64_t known) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    const auto objective = static_cast<Objective>(study->objective);
    return DescribePlan(
        *client->Find(study->workload, {sizes.size(), sizes.data()}, objective)->Current(), known);
  });
}

// `handles` has the queue, room for the run's event, each buffer, and the events to wait for.
int64_t hone_python_run(ClientImpl* client, const PythonStudy* study, int64_t known, void** handles,
                        int64_t handle_count) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    absl::InlinedVector<Binding, 8> buffers;
    absl::InlinedVector<cl_event, 8> wait_for;
    for (int64_t k = 0; k + 2 < handle_count; ++k) {
      if (k < study->buffer_count) {
        buffers.push_back({study->buffer_names[k], static_cast<cl_mem>(handles[k + 2])});
      } else {
        wait_for.push_back(static_cast<cl_event>(handles[k + 2]));
      }
    }
    cl_event done = nullptr;
    const std::shared_ptr<Executable> ran = client->Run(
        static_cast<cl_command_queue>(handles[0]), study->workload, {sizes.size(), sizes.data()},
        {buffers.size(), buffers.data()}, {wait_for.size(), wait_for.data()}, &done);
    handles[1] = done;
    return DescribePlan(*ran, known);
  });
}

// `extents` has each buffer's address and size in bytes. Python has seen that outputs are writable.
int64_t hone_python_run_on_host(ClientImpl* client, const PythonStudy* study, int64_t known,
                                void** extents, int64_t extent_count) {
  return Catching([&] {
    const auto sizes = SizesOf(*study);
    std::vector<HostBinding> buffers;
    for (int64_t k = 0; k < extent_count / 2; ++k) {
      buffers.emplace_back(study->buffer_names[k], static_cast<std::byte*>(extents[2 * k]),
                           reinterpret_cast<size_t>(extents[2 * k + 1]));
    }
    return DescribePlan(*client->RunOnHost(study->workload, {sizes.size(), sizes.data()}, buffers),
                        known);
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

}  // extern "C"

}  // namespace hone::library
