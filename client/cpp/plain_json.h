#ifndef HONE_CLIENT_CPP_PLAIN_JSON_H_
#define HONE_CLIENT_CPP_PLAIN_JSON_H_

#include <nlohmann/json.hpp>

#include "google/protobuf/message.h"

namespace hone::library {

// The message with every field under its name, as a program would want to read it: a field that is
// absent is null, a duration is a number of seconds, and an enum is a word such as "wrong_result".
nlohmann::json PlainJson(const google::protobuf::Message& message);

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_PLAIN_JSON_H_
