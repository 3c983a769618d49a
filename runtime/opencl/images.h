// Images and samplers. Failures are thrown as a DeviceError, unless a comment says otherwise.

#ifndef HONE_RUNTIME_OPENCL_IMAGES_H_
#define HONE_RUNTIME_OPENCL_IMAGES_H_

#include <optional>
#include <string>

#include "core/workload/data/image_format.h"
#include "runtime/opencl/api.h"

namespace hone::runtime::opencl {

// Gives nothing for a buffer.
std::optional<ImageFormat> FormatOf(const Memory& memory);

// "a 640x480 image of CL_RGBA and CL_UNORM_INT8".
std::string ImageText(const ImageFormat& format);

Memory CreateImage(const Context& context, const v1::Buffer& layout);

// Throws a LAUNCH_FAILED fault, or a cl::Error, if the device cannot have one of the plan's images.
void CheckImageLimits(const Context& context, const BoundPlan& plan);

// Throws a cl::Error.
cl::Sampler CreateSampler(const cl::Context& context, const v1::Sampler& sampler);

}  // namespace hone::runtime::opencl

#endif  // HONE_RUNTIME_OPENCL_IMAGES_H_
