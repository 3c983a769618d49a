#include "daemon/worker/handler.h"

#include <cstdio>
#include <span>
#include <string>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "core/base/channel.h"
#include "core/base/status.h"
#include "core/base/text.h"
#include "core/objective/objective.h"
#include "core/workload/source/source.h"
#include "daemon/worker/device_harness.h"
#include "daemon/worker/host_harness.h"
#include "daemon/worker/self_test.h"

namespace hone {
namespace {

constexpr size_t kMaxDetailBytes = 16 << 10;

worker::Reply ErrorReply(const absl::Status& status) {
  worker::Reply reply;
  reply.set_error_code(static_cast<int32_t>(status.code()));
  reply.set_detail(std::string(status.message()));
  reply.set_tainted(true);
  return reply;
}

worker::Reply FaultReply(const runtime::CandidateFault& fault) {
  worker::Reply reply;
  reply.set_status(fault.status);
  reply.set_detail(fault.what());
  reply.set_tainted(fault.damage != runtime::CandidateFault::Damage::kNone);
  reply.set_may_be_inherited(fault.damage == runtime::CandidateFault::Damage::kPerhapsEarlier);
  return reply;
}

absl::Status ToStatus(const runtime::DeviceError& error) {
  if (error.kind == runtime::DeviceError::Kind::kUnavailable)
    return absl::FailedPreconditionError(error.what());
  if (error.kind == runtime::DeviceError::Kind::kOutOfMemory) {
    return absl::OutOfRangeError(absl::StrCat(kDeviceIsFull, ": ", error.what()));
  }
  return absl::InternalError(absl::StrCat("the driver failed: ", error.what()));
}

}  // namespace

worker::Reply Handler::Handle(const worker::Request& request) {
  worker::Reply reply;
  reply.set_status(v1::TRIAL_STATUS_OK);
  try {
    if (const absl::Status status = Serve(request, reply); !status.ok()) reply = ErrorReply(status);
  } catch (const runtime::CandidateFault& fault) {
    reply = FaultReply(fault);
  } catch (const runtime::DeviceError& error) {
    reply = ErrorReply(ToStatus(error));
    if (request.has_check() || request.has_time()) {
      // Some drivers report a kernel's fault only at a later call.
      reply.clear_error_code();
      reply.set_status(v1::TRIAL_STATUS_CRASHED);
    }
  } catch (const std::exception& error) {
    reply = ErrorReply(absl::InternalError(error.what()));
  }
  std::ignore = std::fflush(stdout);  // Some drivers buffer what a kernel prints.
  std::clearerr(stdout);
  if (context_) *reply.mutable_work() = context_->TakeWork();
  reply.set_detail(ValidUtf8(reply.detail().substr(0, kMaxDetailBytes)));
  return reply;
}

absl::Status Handler::Serve(const worker::Request& request, worker::Reply& reply) {
  if (request.has_list_devices()) {
    *reply.mutable_devices() = ListDevices();
  } else if (request.has_list_device_users()) {
    HONE_ASSIGN_OR_RETURN(*reply.mutable_device_users(),
                          ListDeviceUsers(request.list_device_users()));
  } else if (request.has_compile()) {
    *reply.mutable_binary() =
        backend_.CompileFor(request.compile().device(), request.compile().plan());
  } else if (request.has_load_driver()) {
    backend_.LoadDriver(request.load_driver());
  } else if (request.has_open()) {
    HONE_ASSIGN_OR_RETURN(std::unique_ptr<runtime::Device> device, backend_.Open(request.open()));
    context_.emplace(std::move(device));
  } else if (context_) {
    return ServeOnDevice(request, reply);
  } else if (request.has_diagnose()) {
    const std::vector<v1::Diagnosis> found = backend_.Diagnose();
    reply.mutable_diagnoses()->mutable_diagnoses()->Assign(found.begin(), found.end());
  } else {
    return absl::InternalError("no device is open");
  }
  return absl::OkStatus();
}

absl::Status Handler::ServeOnDevice(const worker::Request& request, worker::Reply& reply) {
  runtime::Device& device = context_->device();
  if (request.has_build()) {
    last_build_.reset();
    runtime::ModuleCache keeps_none(device.compiler(), 0);
    last_build_ = BuildPlan(device, keeps_none, request.build());
    reply.set_detail(RestoreLineNumbers(last_build_->module->BuildLog(), request.build().source()));
  } else if (request.has_complete_build()) {
    reply.set_tainted(last_build_ &&
                      !device.CompleteBuild(*last_build_->module, last_build_->bound));
  } else if (request.has_diagnose()) {
    *reply.mutable_diagnoses() = TryDevice(*context_, device.compiler().TrivialSource());
  } else if (request.has_calibrate()) {
    *reply.mutable_peaks() = device.Calibrate();
  } else if (request.has_warm_up()) {
    context_->WarmUpInspector(request.warm_up());
  } else if (request.has_allocate()) {
    return Allocate(request.allocate());
  } else {
    return harness_ ? ServeOnStudy(request, reply) : absl::InternalError("no study is allocated");
  }
  return absl::OkStatus();
}

absl::Status Handler::ServeOnStudy(const worker::Request& request, worker::Reply& reply) {
  if (request.has_upload()) {
    harness_->Upload(request.upload());
  } else if (request.has_download()) {
    const worker::Download& download = request.download();
    std::string& data = *reply.mutable_data();
    data.resize(download.size_bytes());
    harness_->ContentsOf(download.buffer(), download.version())(
        download.offset(), data.size(), std::as_writable_bytes(std::span(data)).data());
  } else if (request.has_inspect()) {
    *reply.mutable_inspection() = harness_->Inspect();
  } else if (request.has_generate()) {
    return harness_->Generate(request.generate());
  } else if (request.has_load()) {
    harness_->Load(request.load().id(), request.load().plan());
  } else if (request.has_release()) {
    harness_->Release(request.release());
  } else if (request.has_run_reference()) {
    harness_->RunReference(request.run_reference(), reply);
  } else if (request.has_check()) {
    const worker::Check& check = request.check();
    harness_->Check(check.id(),
                    check.has_poison_round() ? std::optional(check.poison_round()) : std::nullopt,
                    reply);
  } else if (request.has_simulate()) {
    return RunOnce(request.simulate().plan(), reply);
  } else if (request.has_time_stages()) {
    *reply.mutable_stages() = harness_->TimeStages(request.time_stages());
  } else {
    HONE_ASSIGN_OR_RETURN(*reply.mutable_run(), harness_->Time(request.time()));
  }
  const std::optional<bool> throttled = throttle_->Throttled();
  if (throttled && reply.has_run()) reply.mutable_run()->set_throttled(*throttled);
  return absl::OkStatus();
}

absl::Status Handler::RunOnce(const v1::Plan& plan, worker::Reply& reply) {
  auto* const harness = dynamic_cast<DeviceHarness*>(harness_.get());
  if (harness == nullptr) return absl::InternalError("the study's data is not on the device");
  harness->RunOnce(plan);
  int64_t group_count = 0;
  for (const v1::Launch& launch : plan.launches()) {
    int64_t groups = 1;
    for (int k = 0; k < launch.local_size_size(); ++k)
      groups *= launch.global_size(k) / launch.local_size(k);
    group_count += groups;
  }
  reply.mutable_simulated()->mutable_stats()->set_workgroups_executed(group_count);
  reply.mutable_simulated()->set_finished(true);
  return absl::OkStatus();
}

worker::Devices Handler::ListDevices() {
  std::jthread loading_nvml(Nvml::Preload);  // It takes a while, as the drivers do.
  const runtime::FoundDevices list = backend_.List();
  loading_nvml.join();
  worker::Devices found;
  found.mutable_notices()->Assign(list.notices.begin(), list.notices.end());
  for (const auto& [language, reason] : list.unavailable)
    (*found.mutable_unavailable())[language] = ValidUtf8(reason);
  for (const v1::Device& device : list.devices) {
    const std::optional<Nvml> nvml = Nvml::Open(device);
    (*found.add_devices() = device).set_has_energy_counter(nvml && nvml->Joules());
  }
  return found;
}

absl::StatusOr<worker::DeviceUsers> Handler::ListDeviceUsers(const v1::Device& device) {
  if (!nvml_) nvml_ = Nvml::Open(device);
  const auto device_users = nvml_ ? nvml_->DeviceUsers() : std::nullopt;
  if (!device_users) return absl::UnimplementedError("the driver does not list the device's users");
  worker::DeviceUsers found;
  found.mutable_device_users()->Assign(device_users->begin(), device_users->end());
  return found;
}

absl::Status Handler::Allocate(const worker::Allocate& study) {
  if (!throttle_) throttle_.emplace(context_->info());
  harness_.reset();  // So that two studies' buffers are not held together.
  const Quantity quantity = RulesOf(study.objective()).Measure().quantity;
  if (quantity == Quantity::kHostTime) {
    harness_ = std::make_unique<HostHarness>(*context_, study);
    return absl::OkStatus();
  }
  const bool needs_meter = quantity == Quantity::kEnergy;
  if (needs_meter && !nvml_) nvml_ = Nvml::Open(context_->info());
  if (needs_meter && !nvml_)
    return absl::FailedPreconditionError("NVML no longer knows the device");
  harness_ = std::make_unique<DeviceHarness>(*context_, study, needs_meter ? &*nvml_ : nullptr);
  return absl::OkStatus();
}

}  // namespace hone
