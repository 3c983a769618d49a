#include "client/layer/programs.h"

#include <unistd.h>

#include <algorithm>
#include <climits>
#include <optional>
#include <span>

#include "client/layer/binaries.h"
#include "client/layer/handle_registry.h"
#include "client/layer/records.h"

namespace hone::layer {
namespace {

// Source that has been compiled, but not yet linked into an executable.
struct CompiledUnits {
  std::string source;  // Of all the units, end to end.
  std::string options;
  std::vector<GatheredFile> headers;  // Those that the program gave as programs.
};

// A binary whose source is to be looked for once its build options are known.
struct UnknownBinary {
  cl_device_id device;
  std::string bytes;
};

struct ProgramOrigin {
  std::shared_ptr<const ProgramBuild> build;
  bool is_binary = false;  // If so, `build` is the one that gave the binary.
  std::optional<CompiledUnits> units;
  std::optional<UnknownBinary> unknown;
};

using Origins = HandleRegistry<cl_program, const ProgramOrigin>;

void SetOrigin(cl_program program, ProgramOrigin origin) {
  Origins::Set(program, std::make_shared<const ProgramOrigin>(std::move(origin)));
}

// PyOpenCL ends a source with a constant of a random name, to get past the driver's cache.
std::string SourceOf(cl_program program) {
  std::string source = InfoText(driver.clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  const size_t suffix = source.rfind("\n\n__constant int pyopencl_defeat_cache_");
  if (suffix != std::string::npos && source.find(';', suffix) == source.size() - 1)
    source.resize(suffix);
  return source;
}

std::string WorkingFolder() {
  std::array<char, PATH_MAX> folder{};
  return getcwd(folder.data(), folder.size()) != nullptr ? folder.data() : "";
}

KernelRecord NoteOf(const ProgramBuild& build) {
  return {.sources = build.sources, .options = build.options};
}

std::shared_ptr<const ProgramBuild> MakeBuild(std::string options,
                                              std::vector<GatheredFile> sources) {
  ProgramBuild build{std::move(options), std::move(sources)};
  build.hash = std::hash<std::string>()(Encode(NoteOf(build)));
  return std::make_shared<const ProgramBuild>(std::move(build));
}

std::string TextOf(const char* options) { return options != nullptr ? options : ""; }

void FollowBinary(cl_program program, const UnknownBinary& binary, const std::string& options) {
  std::shared_ptr<const ProgramBuild> build;
  if (const auto source = RecoverSource(program, binary.device, binary.bytes, options))
    build = MakeBuild(options, GatherSources(*source, options, WorkingFolder()));
  if (build != nullptr) NoteBinary(binary.bytes, NoteOf(*build));
  SetOrigin(program, {build, /*is_binary=*/true});
}

cl_int BuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                    const char* options, void (*notify)(cl_program, void*), void* data) {
  // Note the build first, since `notify` may use the program before the call returns.
  const std::shared_ptr<const ProgramOrigin> earlier = Origins::Find(program);
  if (program != nullptr && !(earlier && earlier->is_binary)) {
    IgnoreExceptions([&] {
      Origins::Set(program, nullptr);
      SetOrigin(program,
                {MakeBuild(TextOf(options),
                           GatherSources(SourceOf(program), TextOf(options), WorkingFolder()))});
    });
  }
  const cl_int status = driver.clBuildProgram(program, count, devices, options, notify, data);
  IgnoreExceptions([&] {
    if (status != CL_SUCCESS) return Origins::Set(program, earlier);
    if (earlier && earlier->unknown) FollowBinary(program, *earlier->unknown, TextOf(options));
  });
  return status;
}

cl_int CompileProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, cl_uint header_count, const cl_program* headers,
                      const char** header_names, void (*notify)(cl_program, void*), void* data) {
  const cl_int status = driver.clCompileProgram(program, count, devices, options, header_count,
                                                headers, header_names, notify, data);
  if (status != CL_SUCCESS) return status;
  IgnoreExceptions([&] {
    Origins::Set(program, nullptr);
    CompiledUnits unit{SourceOf(program), TextOf(options)};
    for (cl_uint k = 0; k < header_count; ++k)
      unit.headers.push_back({header_names[k], SourceOf(headers[k])});
    if (!unit.source.empty()) SetOrigin(program, {.units = std::move(unit)});
  });
  return status;
}

// A workload has one source and one set of options, so the units are joined. Those with different
// options cannot be.
std::optional<CompiledUnits> Join(std::span<const cl_program> inputs) {
  std::optional<CompiledUnits> all;
  for (cl_program input : inputs) {
    const std::shared_ptr<const ProgramOrigin> origin = Origins::Find(input);
    if (origin == nullptr || !origin->units || (all && all->options != origin->units->options))
      return std::nullopt;
    if (!all) {
      all = origin->units;
      continue;
    }
    all->source += "\n" + origin->units->source;
    all->headers.insert(all->headers.end(), origin->units->headers.begin(),
                        origin->units->headers.end());
  }
  return all;
}

cl_program LinkProgram(cl_context context, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint input_count, const cl_program* inputs,
                       void (*notify)(cl_program, void*), void* data, cl_int* status) {
  cl_program program = driver.clLinkProgram(context, count, devices, options, input_count, inputs,
                                            notify, data, status);
  if (program == nullptr) return program;
  Origins::Set(program, nullptr);
  IgnoreExceptions([&] {
    std::optional<CompiledUnits> units = Join({inputs, input_count});
    if (!units) return;
    const std::string own = TextOf(options);
    if (own.find("-create-library") != std::string::npos)
      return SetOrigin(program, {.units = std::move(units)});
    const std::string all = own.empty() ? units->options : units->options + " " + own;
    SetOrigin(program,
              {MakeBuild(all, GatherSources(units->source, all, WorkingFolder(), units->headers))});
  });
  return program;
}

std::string_view BinaryAt(const unsigned char* bytes, size_t size_bytes) {
  return {reinterpret_cast<const char*>(bytes), size_bytes};
}

// Notes the source of each binary that the program has taken, which it may keep in a cache.
void NoteBinaries(cl_program program, const unsigned char* const* binaries) {
  const std::shared_ptr<const ProgramBuild> build = BuildOf(program);
  if (build == nullptr || build->sources.empty()) return;
  const std::vector<size_t> sizes = BinarySizes(program);
  for (size_t k = 0; k < sizes.size(); ++k) {
    if (binaries[k] != nullptr && sizes[k] > 0)
      NoteBinary(BinaryAt(binaries[k], sizes[k]), NoteOf(*build));
  }
}

cl_int GetProgramInfo(cl_program program, cl_program_info name, size_t room, void* value,
                      size_t* size) {
  const cl_int status = driver.clGetProgramInfo(program, name, room, value, size);
  if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value != nullptr) {
    IgnoreExceptions(
        [&] { NoteBinaries(program, static_cast<const unsigned char* const*>(value)); });
  }
  return status;
}

cl_program CreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                   const size_t* sizes, const unsigned char** binaries,
                                   cl_int* statuses, cl_int* status) {
  cl_program program =
      driver.clCreateProgramWithBinary(context, count, devices, sizes, binaries, statuses, status);
  if (program == nullptr) return program;
  Origins::Set(program, nullptr);
  IgnoreExceptions([&] {
    std::shared_ptr<const ProgramBuild> build;
    for (cl_uint k = 0; k < count; ++k) {
      const std::string_view binary = BinaryAt(binaries[k], sizes[k]);
      std::optional<KernelRecord> note = FindNoteOfBinary(binary);
      if (!note || note->sources.empty()) {
        // Only `hone record` may search the program's memory.
        if (count > 1 || !IsRecording()) return;
        return SetOrigin(program,
                         {.is_binary = true, .unknown = {{devices[k], std::string(binary)}}});
      }
      const auto own = MakeBuild(std::move(note->options), std::move(note->sources));
      if (build != nullptr && build->hash != own->hash) return;
      build = own;
    }
    SetOrigin(program, {build, /*is_binary=*/true});
  });
  return program;
}

// A released program's handle can come back without a release through the layer, as when a kernel
// held the last reference.
cl_program CreateProgramWithSource(cl_context context, cl_uint count, const char** texts,
                                   const size_t* lengths, cl_int* status) {
  cl_program program = driver.clCreateProgramWithSource(context, count, texts, lengths, status);
  Origins::Set(program, nullptr);
  return program;
}

cl_int ReleaseProgram(cl_program program) {
  if (Origins::Find(program) != nullptr &&
      Info<cl_uint>(driver.clGetProgramInfo, program, CL_PROGRAM_REFERENCE_COUNT) == 1) {
    Origins::Set(program, nullptr);
  }
  return driver.clReleaseProgram(program);
}

cl_program CreateProgramWithIl(cl_context context, const void* code, size_t size_bytes,
                               cl_int* status) {
  cl_program program = driver.clCreateProgramWithIL(context, code, size_bytes, status);
  Origins::Set(program, nullptr);
  return program;
}

}  // namespace

std::shared_ptr<const ProgramBuild> BuildOf(cl_program program) {
  const std::shared_ptr<const ProgramOrigin> origin = Origins::Find(program);
  return origin != nullptr ? origin->build : nullptr;
}

void HookPrograms(DriverCalls& hooks) {
  hooks.clBuildProgram = BuildProgram;
  hooks.clCompileProgram = CompileProgram;
  hooks.clCreateProgramWithBinary = CreateProgramWithBinary;
  hooks.clCreateProgramWithIL = CreateProgramWithIl;
  hooks.clCreateProgramWithSource = CreateProgramWithSource;
  hooks.clGetProgramInfo = GetProgramInfo;
  hooks.clLinkProgram = LinkProgram;
  hooks.clReleaseProgram = ReleaseProgram;
}

}  // namespace hone::layer
