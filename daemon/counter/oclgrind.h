#ifndef HONE_DAEMON_COUNTER_OCLGRIND_H_
#define HONE_DAEMON_COUNTER_OCLGRIND_H_

// Oclgrind's headers, most of which have no guard against a second inclusion.
#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/Program.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#endif  // HONE_DAEMON_COUNTER_OCLGRIND_H_
