// A real nats-server on loopback.

#ifndef HONE_TESTS_DAEMON_FLEET_NATS_SERVER_H_
#define HONE_TESTS_DAEMON_FLEET_NATS_SERVER_H_

#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "core/base/descriptor.h"
#include "daemon/fleet/wire.h"

namespace hone {

// A port that stays this test's while no server listens on it. A socket that is only bound refuses
// connections, and with SO_REUSEADDR lets the server bind too.
class Port {
 public:
  Port() : socket_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* const generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    const int on = 1;
    if (bind(socket_.get(), generic, size) != 0 ||
        getsockname(socket_.get(), generic, &size) != 0 ||
        setsockopt(socket_.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0) {
      throw std::runtime_error("no port is free");
    }
    number_ = ntohs(address.sin_port);
  }

  int number() const { return number_; }
  std::string url() const { return absl::StrCat("nats://127.0.0.1:", number_); }

 private:
  Descriptor socket_;
  int number_ = 0;
};

class NatsServer {
 public:
  NatsServer() { std::filesystem::create_directories(folder_); }
  ~NatsServer() {
    Kill();
    std::filesystem::remove_all(folder_);
  }

  std::string url() const { return port_.url(); }
  std::string route() const { return route_port_.url(); }
  const std::string& name() const { return name_; }

  // With `routes`, the server joins a cluster. It keeps what it stored before.
  void Start(const std::string& routes = "") {
    std::vector<std::string> words = {HONE_NATS_SERVER,
                                      "-js",
                                      "-a",
                                      "127.0.0.1",
                                      "-p",
                                      absl::StrCat(port_.number()),
                                      "-n",
                                      name_,
                                      "-sd",
                                      folder_ / "store",
                                      "-l",
                                      folder_ / "log"};
    if (!routes.empty()) {
      words.insert(words.end(),
                   {"--cluster_name", "test", "--cluster", route(), "--routes", routes});
    }
    std::vector<char*> arguments(words.size() + 1);
    for (size_t k = 0; k < words.size(); ++k) arguments[k] = words[k].data();
    process_ = fork();
    if (process_ != 0) return;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    closefrom(3);
    execv(arguments[0], arguments.data());
    _exit(1);
  }

  void Kill() {
    if (process_ <= 0) return;
    kill(process_, SIGKILL);
    waitpid(std::exchange(process_, 0), nullptr, 0);
  }

  // The server's connections stay open, but it answers none.
  void Freeze() const {
    kill(process_, SIGSTOP);
    waitpid(process_, nullptr, WUNTRACED);
  }
  void Thaw() const { kill(process_, SIGCONT); }

  void LoseDisk() const { std::filesystem::remove_all(folder_ / "store"); }

 private:
  const std::string name_ = fleet::RandomName();
  const std::filesystem::path folder_ =
      std::filesystem::temp_directory_path() / ("hone-nats-" + name_);
  Port port_;
  Port route_port_;
  pid_t process_ = 0;
};

}  // namespace hone

#endif  // HONE_TESTS_DAEMON_FLEET_NATS_SERVER_H_
