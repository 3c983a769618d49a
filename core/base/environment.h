// A child's environment, made from this process's.

#ifndef HONE_CORE_BASE_ENVIRONMENT_H_
#define HONE_CORE_BASE_ENVIRONMENT_H_

#include <map>
#include <string>
#include <vector>

namespace hone {

using Variables = std::map<std::string, std::string>;

Variables OwnVariables();
// Each as "NAME=value".
std::vector<std::string> ToEnvironment(const Variables& variables);

}  // namespace hone

#endif  // HONE_CORE_BASE_ENVIRONMENT_H_
