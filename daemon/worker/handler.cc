#include "daemon/worker/handler.h"

#include <exception>

#include "core/base/status.h"
#include "core/base/text.h"
#include "daemon/worker/calibration.h"
#include "daemon/worker/devices.h"
#include "daemon/worker/diagnosis.h"
#include "daemon/worker/primer.h"

namespace hone {
namespace {

constexpr size_t kMaxDetailBytes = 16 << 10;

worker::Reply Passed() {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  return reply;
}

worker::Reply Failed(const absl::Status& status) {
  worker::Reply reply;
  reply.set_error_code(static_cast<int32_t>(status.code()));
  reply.set_detail(std::string(status.message()));
  reply.set_tainted(true);
  return reply;
}

void AddTally(const Tally& tally, worker::Reply& reply) {
  reply.set_kernel_ns(reply.kernel_ns() + absl::ToInt64Nanoseconds(tally.kernel_time));
  reply.set_transfer_ns(reply.transfer_ns() + absl::ToInt64Nanoseconds(tally.transfer_time));
  reply.set_launch_count(reply.launch_count() + tally.launch_count);
  reply.set_run_count(reply.run_count() + tally.run_count);
}

absl::Status ToStatus(const cl::Error& error) {
  const bool no_room = error.err() == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                       error.err() == CL_INVALID_BUFFER_SIZE ||
                       error.err() == CL_OUT_OF_HOST_MEMORY;
  if (no_room) {
    return absl::OutOfRangeError("the device's memory cannot hold the buffers: " +
                                 ErrorText(error));
  }
  return absl::InternalError("the OpenCL driver failed: " + ErrorText(error));
}

}  // namespace

worker::Reply Handler::Handle(const worker::Request& request) {
  worker::Reply reply;
  try {
    absl::StatusOr<worker::Reply> result = Dispatch(request);
    reply = result.ok() ? *std::move(result) : Failed(result.status());
  } catch (const Fault& fault) {
    reply.set_status(fault.status);
    reply.set_detail(fault.detail);
    reply.set_tainted(fault.tainted);
    reply.set_may_be_inherited(fault.may_be_inherited);
  } catch (const cl::Error& error) {
    reply = Failed(ToStatus(error));
    if (request.has_check() || request.has_time()) {
      // Some drivers report a kernel's fault only at a later call.
      reply.clear_error_code();
      reply.set_status(v1::TRIAL_STATUS_CRASHED);
    }
  } catch (const std::exception& error) {
    reply = Failed(absl::InternalError(error.what()));
  }
  if (context_ != nullptr) AddTally(std::exchange(context_->tally, {}), reply);
  reply.set_detail(ValidUtf8(reply.detail().substr(0, kMaxDetailBytes)));
  return reply;
}

absl::StatusOr<worker::Reply> Handler::Dispatch(const worker::Request& request) {
  if (request.has_list_devices()) return ListDevices();
  if (request.has_list_tenants()) return ListTenants(request.list_tenants());
  if (request.has_diagnose() && context_ == nullptr) return DiagnoseDrivers();
  if (request.has_open()) {
    HONE_ASSIGN_OR_RETURN(Context context, OpenDevice(request.open()));
    context_ = std::make_unique<Context>(std::move(context));
    return Passed();
  }
  if (context_ == nullptr) return absl::InternalError("no device is open");
  worker::Reply reply = Passed();
  if (request.has_build()) {
    last_build_.reset();
    last_build_ = std::make_unique<Program>(*context_, request.build());
  } else if (request.has_prime()) {
    reply.set_tainted(last_build_ != nullptr && !Prime(*context_, *last_build_));
  } else if (request.has_diagnose()) {
    reply = TryDevice(*context_);
  } else if (request.has_calibrate()) {
    *reply.mutable_peaks() = Calibrate(*context_);
  } else if (request.has_allocate()) {
    Allocate(request.allocate());
  } else {
    return UseBench(request);
  }
  return reply;
}

absl::StatusOr<worker::Reply> Handler::ListTenants(const v1::Device& wanted) {
  if (!nvml_) {
    HONE_ASSIGN_OR_RETURN(const cl::Device device, FindDevice(wanted));
    nvml_ = Nvml::Open(device);
  }
  const auto tenants = nvml_ ? nvml_->Tenants() : std::nullopt;
  if (!tenants) return absl::UnimplementedError("the driver does not list the device's users");
  worker::Reply reply = Passed();
  reply.mutable_tenants()->Assign(tenants->begin(), tenants->end());
  return reply;
}

void Handler::Allocate(const worker::Allocate& study) {
  if (inspector_ == nullptr) {
    throttle_ = std::make_unique<ThrottleSensor>(*context_);
    inspector_ = std::make_unique<Inspector>(*context_);
  }
  prepared_.clear();
  bench_.reset();
  host_bench_.reset();
  study_ = study;
  if (study.objective() == v1::OBJECTIVE_ENERGY && !nvml_) nvml_ = Nvml::Open(context_->device);
  if (study.objective() == v1::OBJECTIVE_END_TO_END) {
    host_bench_ = std::make_unique<HostBench>(*context_, *inspector_, study);
  } else {
    bench_ = std::make_unique<Bench>(*context_, *inspector_, study);
  }
}

absl::StatusOr<worker::Reply> Handler::UseBench(const worker::Request& request) {
  if (!bench_ && !host_bench_) return absl::InternalError("no study is allocated");
  worker::Reply reply = Passed();
  if (host_bench_ != nullptr) {
    HONE_ASSIGN_OR_RETURN(reply, host_bench_->Handle(request));
  } else if (request.has_upload()) {
    bench_->Upload(request.upload());
  } else if (request.has_generate()) {
    HONE_RETURN_IF_ERROR(bench_->Generate(request.generate()));
  } else if (request.has_prepare()) {
    const worker::Prepare& prepare = request.prepare();
    bench_->Prepare(prepared_.try_emplace(prepare.id(), *context_, prepare.plan()).first->second);
  } else if (request.has_release()) {
    prepared_.erase(request.release());
  } else if (request.has_adopt()) {
    Program* reference = request.adopt().has_id() ? &prepared_.at(request.adopt().id()) : nullptr;
    reply = bench_->Adopt(reference, request.adopt());
  } else if (request.has_check()) {
    const worker::Check& check = request.check();
    reply = bench_->Check(prepared_.at(check.id()), check.has_poison_round()
                                                        ? std::optional(check.poison_round())
                                                        : std::nullopt);
  } else if (request.has_time_stages()) {
    reply = HostBench(*context_, *inspector_, study_)
                .TimeStages(*bench_, prepared_.at(request.time_stages()));
  } else if (study_.objective() == v1::OBJECTIVE_ENERGY) {
    if (!nvml_) return absl::FailedPreconditionError("NVML no longer knows the device");
    HONE_ASSIGN_OR_RETURN(reply, bench_->Meter(prepared_.at(request.time()), *nvml_));
  } else {
    reply.set_time_ns(absl::ToInt64Nanoseconds(bench_->Time(prepared_.at(request.time()))));
  }
  if (const std::optional<bool> throttled = throttle_->Throttled()) reply.set_throttled(*throttled);
  return reply;
}

}  // namespace hone
