// Builds a child process's environment from that of this process.

#ifndef HONE_CORE_BASE_ENVIRONMENT_H_
#define HONE_CORE_BASE_ENVIRONMENT_H_

#include <map>
#include <string>
#include <vector>

namespace hone {

using Variables = std::map<std::string, std::string>;

Variables OwnVariables();
// Returns each variable as "NAME=value", the form that posix_spawn takes.
std::vector<std::string> ToEnvironment(const Variables& variables);

}  // namespace hone

#endif  // HONE_CORE_BASE_ENVIRONMENT_H_
