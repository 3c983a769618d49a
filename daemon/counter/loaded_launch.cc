#include "daemon/counter/loaded_launch.h"

#include <array>
#include <iostream>
#include <sstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "core/workload/data/image_format.h"
#include "core/workload/data/record.h"

namespace hone::counter {
namespace {

constexpr size_t kLargestChosenGroup = 256;

absl::StatusOr<std::unique_ptr<oclgrind::Kernel>> LoadKernel(oclgrind::Program& program,
                                                             const std::string& name) {
  // Oclgrind gives its reason only on standard error, under a heading.
  const std::ostringstream complaint;
  std::streambuf* const errors = std::cerr.rdbuf(complaint.rdbuf());
  std::unique_ptr<oclgrind::Kernel> kernel(program.createKernel(name));
  std::cerr.rdbuf(errors);
  if (kernel != nullptr) return kernel;
  const std::vector<std::string> lines = absl::StrSplit(complaint.str(), '\n', absl::SkipEmpty());
  return absl::UnimplementedError(
      absl::StrCat("Oclgrind cannot load kernel ", name, lines.size() > 1 ? ": " + lines[1] : ""));
}

uint32_t SamplerBits(const v1::Sampler& sampler) {
  return (sampler.normalized() ? CLK_NORMALIZED_COORDS_TRUE : 0) |
         sampler.addressing() * CLK_ADDRESS_CLAMP_TO_EDGE |
         (sampler.linear() ? CLK_FILTER_LINEAR : CLK_FILTER_NEAREST);
}

void SetArgument(oclgrind::Kernel& kernel, unsigned index, const runtime::BoundArgument& argument,
                 const OclgrindBuffers& buffers, const runtime::CallValues& values) {
  std::array<std::byte, sizeof(int64_t)> room{};
  const std::span<const std::byte> given = runtime::BytesOf(argument, values, room);
  std::vector<std::byte> bytes(given.begin(), given.end());
  if (bytes.empty()) bytes.resize(sizeof(size_t));
  oclgrind::TypedValue value{static_cast<unsigned>(bytes.size()), 1,
                             reinterpret_cast<unsigned char*>(bytes.data())};
  if (const auto* buffer = std::get_if<runtime::BufferArgument>(&argument)) {
    value.setPointer(buffers.PointerTo(buffer->position));
  } else if (const auto* local = std::get_if<runtime::LocalArgument>(&argument)) {
    value = {static_cast<unsigned>(local->size_bytes), 1, nullptr};
  } else if (const auto* sampler = std::get_if<v1::Sampler>(&argument)) {
    value.size = sizeof(uint32_t);
    value.setUInt(SamplerBits(*sampler));
  }
  kernel.setArgument(index, value);
}

}  // namespace

absl::StatusOr<size_t> OclgrindBuffers::Add(size_t position, LazyBuffer& buffer, int64_t offset) {
  const v1::Buffer& layout = buffer.layout();
  const size_t address = global_.createHostBuffer(layout.size_bytes(), buffer.data(),
                                                  CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR);
  if (address == 0) return absl::UnimplementedError("the buffers are too large for Oclgrind");
  // What lies before the data is outside every buffer, so any access there is a fault.
  Place& place = places_[position] = {&buffer, address - offset * ItemBytes(layout)};
  if (!layout.has_image()) return address;
  const ImageFormat format = ImageFormatOf(layout);
  place.image.address = address;
  place.image.format = {format.channel_order, format.channel_type};
  place.image.desc.image_type = format.kind;
  place.image.desc.image_width = format.extents[0];
  place.image.desc.image_height = format.extents[1];
  place.image.desc.image_depth = format.extents[2];
  place.image.desc.image_array_size = 1;
  return address;
}

size_t OclgrindBuffers::PointerTo(size_t position) const {
  const Place& place = places_[position];
  return place.buffer->layout().has_image() ? reinterpret_cast<size_t>(&place.image)
                                            : place.pointer;
}

absl::StatusOr<OclgrindLaunch> LoadLaunch(oclgrind::Program& program,
                                          const runtime::BoundLaunch& launch,
                                          const OclgrindBuffers& buffers,
                                          const runtime::CallValues& values) {
  OclgrindLaunch bound{.dimensions = static_cast<unsigned>(launch.global_size.size())};
  HONE_ASSIGN_OR_RETURN(bound.kernel, LoadKernel(program, launch.kernel));
  if (bound.kernel->getNumArguments() != launch.arguments.size()) {
    return absl::UnimplementedError("in Oclgrind, kernel " + launch.kernel +
                                    " has other arguments");
  }
  for (unsigned k = 0; k < launch.arguments.size(); ++k) {
    SetArgument(*bound.kernel, k, launch.arguments[k], buffers, values);
  }
  std::array<size_t, 3> required{};
  bound.kernel->getRequiredWorkGroupSize(required.data());
  size_t room = kLargestChosenGroup;
  for (unsigned d = 0; d < launch.global_size.size(); ++d) {
    bound.global[d] = launch.global_size[d];
    bound.local[d] = launch.local_size.empty() ? required[d] : launch.local_size[d];
    if (bound.local[d] != 0) continue;
    for (bound.local[d] = room; bound.global[d] % bound.local[d] != 0;) --bound.local[d];
    room /= bound.local[d];
  }
  return bound;
}

}  // namespace hone::counter
