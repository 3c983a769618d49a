#include "runtime/opencl/images.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace hone::runtime::opencl {
namespace {

std::string ConstantName(cl_uint value) {
#define HONE_NAMED(name) {name, #name}
  const std::map<cl_uint, const char*> names = {HONE_NAMED(CL_R),
                                                HONE_NAMED(CL_A),
                                                HONE_NAMED(CL_RG),
                                                HONE_NAMED(CL_RGBA),
                                                HONE_NAMED(CL_BGRA),
                                                HONE_NAMED(CL_ARGB),
                                                HONE_NAMED(CL_INTENSITY),
                                                HONE_NAMED(CL_LUMINANCE),
                                                HONE_NAMED(CL_SNORM_INT8),
                                                HONE_NAMED(CL_SNORM_INT16),
                                                HONE_NAMED(CL_UNORM_INT8),
                                                HONE_NAMED(CL_UNORM_INT16),
                                                HONE_NAMED(CL_SIGNED_INT8),
                                                HONE_NAMED(CL_SIGNED_INT16),
                                                HONE_NAMED(CL_SIGNED_INT32),
                                                HONE_NAMED(CL_UNSIGNED_INT8),
                                                HONE_NAMED(CL_UNSIGNED_INT16),
                                                HONE_NAMED(CL_UNSIGNED_INT32),
                                                HONE_NAMED(CL_HALF_FLOAT),
                                                HONE_NAMED(CL_FLOAT)};
#undef HONE_NAMED
  const auto found = names.find(value);
  return found == names.end() ? absl::StrCat("0x", absl::Hex(value)) : found->second;
}

template <typename T>
T ImageInfo(const Memory& image, cl_image_info name) {
  T value{};
  Require(clGetImageInfo(Native(image), name, sizeof value, &value, nullptr), "clGetImageInfo");
  return value;
}

bool IsSupported(const Context& context, const ImageFormat& format) {
  const cl::Device& device = context.device;
  if (device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() == CL_FALSE) return false;
  std::array<size_t, 3> most = {device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>(),
                                device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>(), 1};
  if (format.kind == CL_MEM_OBJECT_IMAGE3D) {
    most = {device.getInfo<CL_DEVICE_IMAGE3D_MAX_WIDTH>(),
            device.getInfo<CL_DEVICE_IMAGE3D_MAX_HEIGHT>(),
            device.getInfo<CL_DEVICE_IMAGE3D_MAX_DEPTH>()};
  }
  if (format.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER)
    most[0] = device.getInfo<CL_DEVICE_IMAGE_MAX_BUFFER_SIZE>();
  std::vector<cl::ImageFormat> offered;
  context.context.getSupportedImageFormats(CL_MEM_READ_WRITE, format.kind, &offered);
  return std::ranges::equal(format.extents, most, std::less_equal()) &&
         std::ranges::any_of(offered, [&](const cl::ImageFormat& each) {
           return each.image_channel_order == format.channel_order &&
                  each.image_channel_data_type == format.channel_type;
         });
}

}  // namespace

std::optional<ImageFormat> FormatOf(const Memory& memory) {
  cl_mem_object_type kind = 0;
  Require(clGetMemObjectInfo(Native(memory), CL_MEM_TYPE, sizeof kind, &kind, nullptr),
          "clGetMemObjectInfo");
  if (kind == CL_MEM_OBJECT_BUFFER) return std::nullopt;
  const auto channels = ImageInfo<cl_image_format>(memory, CL_IMAGE_FORMAT);
  const auto extent = [&](cl_image_info name) {
    return std::max<size_t>(1, ImageInfo<size_t>(memory, name));
  };
  return ImageFormat{channels.image_channel_order,
                     channels.image_channel_data_type,
                     kind,
                     {extent(CL_IMAGE_WIDTH), extent(CL_IMAGE_HEIGHT), extent(CL_IMAGE_DEPTH)}};
}

std::string ImageText(const ImageFormat& format) {
  size_t dimensions = format.kind == CL_MEM_OBJECT_IMAGE3D ? 3 : 1;
  if (format.kind == CL_MEM_OBJECT_IMAGE2D) dimensions = 2;
  const char* kind = " wide image array of ";
  if (dimensions > 1 || format.kind == CL_MEM_OBJECT_IMAGE1D) kind = " image of ";
  if (format.kind == CL_MEM_OBJECT_IMAGE1D_BUFFER) kind = " wide image on a buffer of ";
  return absl::StrCat("a ", absl::StrJoin(std::span(format.extents).first(dimensions), "x"), kind,
                      ConstantName(format.channel_order), " and ",
                      ConstantName(format.channel_type));
}

Memory CreateImage(const Context& context, const v1::Buffer& layout) {
  const ImageFormat format = ImageFormatOf(layout);
  const cl_image_format channels{format.channel_order, format.channel_type};
  cl_image_desc shape{};
  shape.image_type = format.kind;
  shape.image_width = format.extents[0];
  shape.image_height = format.extents[1];
  shape.image_depth = format.extents[2];
  cl_int status = CL_SUCCESS;
  cl::Buffer pixels;  // The image keeps it alive.
  if (layout.image().on_buffer()) {
    pixels = cl::Buffer(clCreateBuffer(context.context(), CL_MEM_READ_WRITE, layout.size_bytes(),
                                       nullptr, &status));
    Require(status, "clCreateBuffer");
    shape.buffer = pixels();
  }
  cl_mem image =
      clCreateImage(context.context(), CL_MEM_READ_WRITE, &channels, &shape, nullptr, &status);
  Require(status, "clCreateImage");
  return Own(image);
}

void CheckImageLimits(const Context& context, const BoundPlan& plan) {
  for (const v1::Buffer& buffer : plan.buffers) {
    if (!buffer.has_image() || IsSupported(context, ImageFormatOf(buffer))) continue;
    throw CandidateFault(
        v1::TRIAL_STATUS_LAUNCH_FAILED,
        absl::StrCat("buffer ", buffer.name(), " is ", ImageText(ImageFormatOf(buffer)),
                     ", which the device does not support"));
  }
}

cl::Sampler CreateSampler(const cl::Context& context, const v1::Sampler& sampler) {
  const auto addressing = static_cast<cl_addressing_mode>(CL_ADDRESS_NONE + sampler.addressing());
  const cl_filter_mode filter = sampler.linear() ? CL_FILTER_LINEAR : CL_FILTER_NEAREST;
  return {context, static_cast<cl_bool>(sampler.normalized()), addressing, filter};
}

}  // namespace hone::runtime::opencl
