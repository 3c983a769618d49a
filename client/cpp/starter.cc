#include "client/cpp/starter.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "core/base/descriptor.h"
#include "core/base/environment.h"
#include "core/base/spawn_setup.h"

namespace hone::library {
namespace {

std::string FindCommand() {
  Dl_info library{};
  std::error_code error;
  if (dladdr(reinterpret_cast<void*>(&StartDaemon), &library) == 0) return "hone";
  const std::filesystem::path beside =
      std::filesystem::canonical(library.dli_fname, error).parent_path() / "../bin/hone";
  return !error && access(beside.c_str(), X_OK) == 0 ? beside.string() : "hone";
}

absl::Status CannotRun(int error) {
  return absl::UnavailableError(
      absl::StrCat("honed is not running, and `hone start` cannot be run: ",
                   std::generic_category().message(error), "; put hone on PATH"));
}

std::string ReadToEnd(const Descriptor& input) {
  std::string text;
  std::array<char, 4096> block{};
  while (const ssize_t count = TEMP_FAILURE_RETRY(read(input.get(), block.data(), block.size()))) {
    if (count < 0) break;
    text.append(block.data(), count);
  }
  return text;
}

}  // namespace

absl::Status StartDaemon(const std::filesystem::path& home) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return CannotRun(errno);
  const Descriptor output(ends[0]);
  std::string command = FindCommand();
  pid_t pid = 0;
  {
    const Descriptor childs_end(ends[1]);
    SpawnSetup setup;
    posix_spawn_file_actions_adddup2(&setup.actions, childs_end.get(), STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&setup.actions, childs_end.get(), STDERR_FILENO);
    // The daemon must not inherit the signals that the application blocks or ignores.
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&setup.attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&setup.attributes, &signals);
    posix_spawnattr_setflags(&setup.attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    std::string verb = "start";
    const std::array<char*, 3> arguments = {command.data(), verb.data(), nullptr};
    Variables variables = OwnVariables();
    variables["HONE_HOME"] = home;
    std::vector<std::string> settings = ToEnvironment(variables);
    std::vector<char*> environment(settings.size() + 1);
    std::ranges::transform(settings, environment.begin(), [](auto& each) { return each.data(); });
    const int failure = posix_spawnp(&pid, command.c_str(), &setup.actions, &setup.attributes,
                                     arguments.data(), environment.data());
    if (failure != 0) return CannotRun(failure);
  }
  const std::string said(absl::StripAsciiWhitespace(ReadToEnd(output)));
  // If the application reaps the child first, this stays 0 and the next call finds out.
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
  if (status == 0) return absl::OkStatus();
  return absl::UnavailableError(absl::StrCat("`", command, " start` failed: ", said));
}

}  // namespace hone::library
