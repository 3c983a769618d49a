// Stands in front of the real NVRTC, which gives the errors, the names and the kernels' sizes. In
// place of the cubin, it gives the source compiled for the host, which the fake driver runs.

#include <dlfcn.h>
#include <nvrtc.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <vector>

#define REAL(name) reinterpret_cast<decltype(&name)>(dlsym(RealLibrary(), #name))

namespace {

struct Program {
  std::string source;
  std::string macros;
  std::vector<std::string> expressions;
  std::string log;
  std::string image;
};

thread_local std::map<nvrtcProgram, Program> programs;

void* RealLibrary() {
  static void* const builtins = dlopen(REAL_BUILTINS, RTLD_LAZY);
  static void* const library = dlopen(REAL_NVRTC, RTLD_LAZY | RTLD_DEEPBIND);
  return builtins != nullptr ? library : nullptr;
}

// The number before `unit` in what ptxas says of this kernel, or 0.
std::string Usage(const std::string& log, const std::string& kernel, const std::string& unit) {
  const size_t start = log.find("Used ", log.find("entry function '" + kernel + "'"));
  if (start == std::string::npos) return "0";
  const std::string line = log.substr(start, log.find('\n', start) - start);
  std::smatch found;
  return std::regex_search(line, found, std::regex("(\\d+) " + unit)) ? found[1].str() : "0";
}

std::string CompileForHost(nvrtcProgram handle, const Program& program, const std::string& log) {
  const std::string base =
      std::filesystem::temp_directory_path() / ("fake-" + std::to_string(gettid()));
  std::ofstream source(base + ".cc");
  source << "#include \"emulation.h\"\n"
         << program.macros
         << std::regex_replace(program.source, std::regex(R"(extern __shared__ (\w+) (\w+)\[\])"),
                               "$1* const $2 = ($1*)fake::dynamic_shared")
         << "\nextern \"C\" const FakeEntry* FakeEntries() { static const FakeEntry all[] = {";
  for (const std::string& expression : program.expressions) {
    const char* name = nullptr;
    REAL(nvrtcGetLoweredName)(handle, expression.c_str(), &name);
    source << "fake::EntryOf(\"" << name << "\", " << Usage(log, name, "registers") << ", "
           << Usage(log, name, "bytes smem") << ", " << expression << "),\n";
  }
  source << "{}}; return all; }\n" << std::flush;
  const std::string command =
      "c++ -std=c++20 -O1 -w -shared -fPIC -fno-gnu-unique -Wl,-Bsymbolic -I" OWN_FOLDER " " +
      base + ".cc -o " + base + ".so";
  std::ostringstream library;
  if (std::system(command.c_str()) == 0) library << std::ifstream(base + ".so").rdbuf();  // NOLINT
  for (const char* extension : {".cc", ".so"}) std::filesystem::remove(base + extension);
  const uint64_t size_bytes = library.view().size();
  return std::string(reinterpret_cast<const char*>(&size_bytes), sizeof size_bytes) + library.str();
}

}  // namespace

nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return REAL(nvrtcGetNumSupportedArchs)(count); }
nvrtcResult nvrtcGetSupportedArchs(int* all) { return REAL(nvrtcGetSupportedArchs)(all); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* handle, const char* source, const char* name,
                               int count, const char* const* texts, const char* const* names) {
  const nvrtcResult result = REAL(nvrtcCreateProgram)(handle, source, name, count, texts, names);
  programs[*handle] = {source};
  return result;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* handle) {
  programs.erase(*handle);
  return REAL(nvrtcDestroyProgram)(handle);
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram handle, const char* expression) {
  programs[handle].expressions.emplace_back(expression);
  return REAL(nvrtcAddNameExpression)(handle, expression);
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram handle, const char* expression, const char** name) {
  return REAL(nvrtcGetLoweredName)(handle, expression, name);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int count, const char* const* options) {
  Program& program = programs[handle];
  std::vector<const char*> all(options, options + count);
  for (const std::string option : all) {
    if (option.starts_with("-D"))
      program.macros +=
          "#define " + std::regex_replace(option.substr(2), std::regex("="), " ") + "\n";
  }
  all.push_back("--ptxas-options=-v");
  const nvrtcResult result = REAL(nvrtcCompileProgram)(handle, count + 1, all.data());
  size_t size_bytes = 0;
  REAL(nvrtcGetProgramLogSize)(handle, &size_bytes);
  program.log.resize(size_bytes);
  REAL(nvrtcGetProgramLog)(handle, program.log.data());
  if (result == NVRTC_SUCCESS) program.image = CompileForHost(handle, program, program.log);
  return result;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram handle, size_t* size_bytes) {
  *size_bytes = programs[handle].log.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram handle, char* log) {
  programs[handle].log.copy(log, std::string::npos);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram handle, size_t* size_bytes) {
  *size_bytes = programs[handle].image.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram handle, char* image) {
  programs[handle].image.copy(image, std::string::npos);
  return NVRTC_SUCCESS;
}
