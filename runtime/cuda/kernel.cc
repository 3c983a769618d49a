#include "runtime/cuda/kernel.h"

#include <cstring>

#include "absl/strings/str_join.h"
#include "runtime/cuda/launch_checks.h"
#include "runtime/cuda/tensor_map.h"

namespace hone::runtime::cuda {

CudaKernel::CudaKernel(const CudaModule& module, const BoundLaunch& launch)
    : context_(module.context()),
      module_(module.Loaded()),
      variables_use_(module.variables_use()),
      launch_(launch),
      function_(module.FunctionNamed(launch.kernel)),
      config_(ConfigOf(context_->info(), launch, function_.most_threads)),
      words_(launch.arguments.size()) {
  CheckLimits();
  SetCluster();
  for (const BoundArgument& argument : launch.arguments) {
    if (const auto* symbol = std::get_if<SymbolArgument>(&argument))
      variables_.push_back({module.VariableNamed(symbol->name), symbol});
    if (std::holds_alternative<TensorMapArgument>(argument)) tensor_maps_.emplace_back();
  }
}

void CudaKernel::CheckLimits() const {
  const int64_t threads = int64_t{config_.block[0]} * config_.block[1] * config_.block[2];
  if (threads > function_.most_threads) {
    RefuseLaunch("kernel ", launch_.kernel, " has a block of ", threads,
                 " threads but the device runs at most ", function_.most_threads,
                 " of it, with its ", function_.registers,
                 " registers a thread and any __launch_bounds__");
  }
  if (shared_bytes() > context_->info().local_memory_bytes()) {
    RefuseLaunch("kernel ", launch_.kernel, " needs ", function_.static_shared_bytes,
                 " static and ", config_.shared_bytes,
                 " dynamic bytes of local memory (shared memory) but the device has ",
                 context_->info().local_memory_bytes());
  }
}

void CudaKernel::SetCluster() {
  constexpr unsigned kLargestPortableCluster = 8;
  const bool is_fixed = function_.cluster[0] > 0;
  unsigned blocks = 1;
  for (size_t d = 0; d < 3; ++d) {
    const auto fixed = static_cast<unsigned>(std::max(function_.cluster[d], 1));
    unsigned& extent = cluster_.extents[d] = launch_.cluster_size.empty() ? fixed : 1;
    if (d < launch_.cluster_size.size()) extent = static_cast<unsigned>(launch_.cluster_size[d]);
    if ((is_fixed && extent != fixed) || extent == 0 || config_.grid[d] % extent != 0) {
      RefuseLaunch("kernel ", launch_.kernel, " has clusters of ",
                   absl::StrJoin(function_.cluster, "x"),
                   " by its __cluster_dims__; give its launch the same `cluster`");
    }
    blocks *= extent;
  }
  if (blocks > kLargestPortableCluster) {
    const Context::Scope scope(*context_);
    HONE_CUDA(cuFuncSetAttribute, function_.handle, FunctionAttribute::kAllowsLargeClusters, 1);
  }
  if (blocks == 1 || is_fixed) return;
  config_.attributes = &cluster_;
  config_.attribute_count = 1;
}

void CudaKernel::SetParameters(std::span<const Memory> memory, const CallValues& values) {
  parameters_.clear();
  auto map = tensor_maps_.begin();
  for (size_t k = 0; k < launch_.arguments.size(); ++k) {
    const BoundArgument& argument = launch_.arguments[k];
    if (const auto* buffer = std::get_if<BufferArgument>(&argument)) {
      const Address address = AddressOf(memory[buffer->position]);
      parameters_.push_back(std::memcpy(words_[k].data(), &address, sizeof address));
    } else if (const auto* wanted = std::get_if<TensorMapArgument>(&argument)) {
      const Address start = AddressOf(memory[wanted->position]);
      if (map->start != start) EncodeTensorMap(*wanted, start, map->encoded);
      map->start = start;
      parameters_.push_back(&(map++)->encoded);
    } else if (std::holds_alternative<NullArgument>(argument)) {
      parameters_.push_back(words_[k].data());
    } else if (IsParameter(argument)) {
      parameters_.push_back(const_cast<std::byte*>(BytesOf(argument, values, words_[k]).data()));
    }
  }
}

// The driver copies the parameters, with the tensor maps, so a graph has its own.
void CudaKernel::Start() {
  const Result result =
      Api().cuLaunchKernelEx(&config_, function_.handle, parameters_.data(), nullptr);
  if (result == kSuccess) return;
  const DeviceError error = Classify(result, "cuLaunchKernelEx");
  if (IsSticky(result) || result == kOutOfMemory) throw error;
  RefuseLaunch(error.what(), " for kernel ", launch_.kernel, " with the grid ",
               absl::StrJoin(config_.grid, "x"), " and the block ",
               absl::StrJoin(config_.block, "x"));
}

void CudaKernel::Launch(StreamHandle stream, std::span<const Memory> memory,
                        const CallValues& values) {
  config_.stream = stream;
  SetParameters(memory, values);
  if (variables_.empty()) return Start();

  const std::scoped_lock lock(variables_use_->mutex);
  std::shared_ptr<OpaqueEvent>& last_end = variables_use_->last_end;
  if (last_end == nullptr) {
    constexpr unsigned kUntimed = 2;
    EventHandle event = nullptr;
    HONE_CUDA(cuEventCreate, &event, kUntimed);
    last_end = context_->Own(event, Api().cuEventDestroy);
  }
  HONE_CUDA(cuStreamWaitEvent, stream, last_end.get(), 0);
  for (const auto& [address, source] : variables_)
    HONE_CUDA(cuMemcpyDtoDAsync, address, AddressOf(memory[source->position]), source->size_bytes,
              stream);
  Start();
  HONE_CUDA(cuEventRecord, last_end.get(), stream);
}

}  // namespace hone::runtime::cuda
