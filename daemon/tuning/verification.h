// The checks that a candidate takes before it is served.

#ifndef HONE_DAEMON_TUNING_VERIFICATION_H_
#define HONE_DAEMON_TUNING_VERIFICATION_H_

#include <string>

#include "absl/status/status.h"
#include "daemon/tuning/trial_recorder.h"

namespace hone {

// This many rechecks catch a candidate that is wrong on every fifth launch, and start each output
// with every kind of garbage. Fast candidates get more.
inline constexpr int kLeastRechecks = 6;

// Marks the trial as fit to serve, or fails it. The trial is checked again as applications use it:
// on several new sets of inputs, each once with the outputs and the scratch as the last run left
// them and once with garbage there. Then it takes the race check. Gives an error if the study has
// no reference and its candidates turn out to disagree.
absl::Status Verify(TrialRecorder& recorder, Trial& trial);

// Does the same for a trial of a portfolio's member. If the member has been verified with these
// very parameters, at any sizes, the trial takes only a few runs on new inputs, and keeps that race
// check. Otherwise it takes all the checks, and if it passes, the member gains a variant.
absl::Status VerifyMember(TrialRecorder& recorder, Trial& trial, v1::Member& member);

// Runs only the race check of Verify(), unless the trial has had one. This may fail the trial. A
// fault that was found at other sizes fails it too, unless a run of every work-group at these sizes
// finds none.
absl::Status CheckRaces(TrialRecorder& recorder, Trial& trial);
// Lets the device begin the race checks that these trials lack, the likeliest winner first.
void ExpectRaceChecks(TrialRecorder& recorder, absl::Span<Trial* const> trials);

// Gives an error if the study has no reference and its candidates disagree. Wrong results that
// version 0.1.0 stored have no vote, so they are run again first.
absl::Status RequireAgreement(TrialRecorder& recorder);

// Tells the user what a fault at other sizes means here, and what to do about it.
std::string RaceCheckFailureText(const RaceCheckFailure& failure);

}  // namespace hone

#endif  // HONE_DAEMON_TUNING_VERIFICATION_H_
