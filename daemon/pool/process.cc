#include "daemon/pool/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "absl/strings/ascii.h"
#include "core/base/spawn_setup.h"
#include "core/base/status.h"
#include "core/base/text.h"

namespace hone {
namespace {

constexpr off_t kErrorTailBytes = 2048;
constexpr int kMostOutputBytes = 256 << 10;

absl::Status CannotStart(const std::string& program, int error) {
  return absl::InternalError(absl::StrCat(
      "cannot start ", program, ": ", std::generic_category().message(error),
      error == ENOENT ? "; if honed's installation was moved or removed, run `hone stop`" : ""));
}

std::vector<char*> NullTerminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Process>> Process::Spawn(const std::string& program,
                                                        std::vector<std::string> environment,
                                                        const Sandbox& sandbox,
                                                        std::vector<std::string> arguments) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return CannotStart(program, errno);
  }
  Descriptor ours(ends[0]);
  const Descriptor theirs(ends[1]);
  Descriptor errors(memfd_create("hone-worker-stderr", MFD_CLOEXEC));
  if (!errors.valid() || fcntl(errors.get(), F_SETFL, O_APPEND) != 0) {
    return CannotStart(program, errno);
  }

  // A full pipe refuses more, so a kernel that prints without end neither waits nor takes memory.
  if (pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return CannotStart(program, errno);
  Descriptor output(ends[0]);
  const Descriptor their_output(ends[1]);
  fcntl(output.get(), F_SETPIPE_SZ, kMostOutputBytes);
  HONE_ASSIGN_OR_RETURN(const Descriptor ruleset, sandbox.MakeRuleset());

  auto [actions, attributes] = SpawnSetup();
  posix_spawn_file_actions_adddup2(&actions, errors.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, their_output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), kWorkerDescriptor);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (ruleset.valid())
    posix_spawn_file_actions_adddup2(&actions, ruleset.get(), kRulesetDescriptor);
  posix_spawn_file_actions_addclosefrom_np(
      &actions, (ruleset.valid() ? kRulesetDescriptor : kWorkerDescriptor) + 1);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  arguments.insert(arguments.begin(), program);
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, program.c_str(), &actions, &attributes, NullTerminated(arguments).data(),
                  NullTerminated(environment).data());
  if (error != 0) return CannotStart(program, error);
  return std::unique_ptr<Process>(
      new Process(pid, std::move(ours), std::move(errors), std::move(output)));
}

Process::Process(pid_t pid, Descriptor socket, Descriptor errors, Descriptor output)
    : pid_(pid),
      channel_(std::move(socket)),
      errors_(std::move(errors)),
      output_(std::move(output)) {}

void Process::Signal(int signal) {
  const MutexLock lock(mutex_);
  if (!reaped_) kill(-pid_, signal);
}

int64_t Process::ResidentBytes() const {
  int64_t all_pages = 0;
  int64_t resident_pages = 0;
  std::ifstream(absl::StrCat("/proc/", pid_, "/statm")) >> all_pages >> resident_pages;
  return resident_pages * getpagesize();
}

std::map<std::string, absl::Duration> Process::TimesStarved() const {
  std::map<std::string, absl::Duration> times;
  std::error_code error;
  for (std::filesystem::directory_iterator thread(absl::StrCat("/proc/", pid_, "/task"), error);
       thread != end(thread); thread.increment(error)) {
    int64_t running_ns = 0;
    int64_t waiting_ns = 0;
    std::ifstream(thread->path() / "schedstat") >> running_ns >> waiting_ns;
    times[thread->path().filename()] = absl::Nanoseconds(waiting_ns);
  }
  return times;
}

absl::Duration Process::ProcessorTime() const {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid_, &clock) == 0) clock_gettime(clock, &time);
  return absl::DurationFromTimespec(time);
}

bool Process::IsStopped() const {
  std::string line;
  std::getline(std::ifstream(absl::StrCat("/proc/", pid_, "/stat")), line);
  return line.find(") T ") != std::string::npos;
}

std::string Process::Reap() {
  {
    const MutexLock lock(mutex_);
    if (std::exchange(reaped_, true)) return "";
  }
  kill(-pid_, SIGKILL);
  int status = 0;
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
  }
  if (!WIFSIGNALED(status)) return absl::StrCat("exit status ", WEXITSTATUS(status));
  const char* const name = sigabbrev_np(WTERMSIG(status));
  if (name == nullptr) return absl::StrCat("signal ", WTERMSIG(status));
  return absl::StrCat("SIG", name, " (", sigdescr_np(WTERMSIG(status)), ")");
}

std::string Process::Errors() const {
  std::string tail(kErrorTailBytes, '\0');
  const off_t start = std::max<off_t>(0, lseek(errors_.get(), 0, SEEK_END) - kErrorTailBytes);
  tail.resize(std::max<ssize_t>(0, pread(errors_.get(), tail.data(), tail.size(), start)));
  absl::StripAsciiWhitespace(&tail);
  return ValidUtf8(tail);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it empties the pipe.
std::string Process::TakeOutput() {
  int waiting_bytes = 0;
  if (ioctl(output_.get(), FIONREAD, &waiting_bytes) != 0 || waiting_bytes == 0) return "";
  std::string text(waiting_bytes, '\0');
  text.resize(std::max<ssize_t>(0, read(output_.get(), text.data(), text.size())));
  return text;
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the file.
void Process::ClearErrors() { std::ignore = ftruncate(errors_.get(), 0); }

}  // namespace hone
