#ifndef HONE_CLIENT_CPP_EXPLANATION_H_
#define HONE_CLIENT_CPP_EXPLANATION_H_

#include "hone/client.h"
#include "hone/v1/service.pb.h"

namespace hone::library {

Explanation ToExplanation(const v1::GetProfileResponse& response);

}  // namespace hone::library

#endif  // HONE_CLIENT_CPP_EXPLANATION_H_
