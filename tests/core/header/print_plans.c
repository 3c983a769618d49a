// Reads queries, and prints each one's plan on a line. See exported.h.

#include <inttypes.h>
#include <stdio.h>

#include "plans.h"

// Defines Ask(), which calls a workload's function by its number.
#include "ask.h"

static void PrintBuffers(const hone_buffer* buffers, unsigned count) {
  for (unsigned k = 0; k < count; ++k) {
    printf(" %s:%s:%zu", buffers[k].name, buffers[k].type, buffers[k].size_bytes);
  }
}

static void PrintLaunch(const hone_plan* plan, const hone_launch* launch) {
  printf(" | %s", launch->kernel);
  for (unsigned d = 0; d < launch->dimensions; ++d) {
    printf(" %zu/%zu", launch->global_size[d], launch->local_size[d]);
  }
  for (unsigned k = 0; k < launch->argument_count; ++k) {
    const hone_argument* argument = &launch->arguments[k];
    if (argument->kind == HONE_ARGUMENT_BUFFER) printf(" %s", plan->buffers[argument->index].name);
    if (argument->kind == HONE_ARGUMENT_SCRATCH) printf(" %s", plan->scratch[argument->index].name);
    if (argument->kind == HONE_ARGUMENT_PREPARED) printf(" %s", plan->prepared[argument->index].name);
    if (argument->kind == HONE_ARGUMENT_CALLERS_SCALAR) printf(" %s", plan->scalars[argument->index].name);
    if (argument->kind == HONE_ARGUMENT_LOCAL) printf(" local:%zu", argument->size_bytes);
    if (argument->kind != HONE_ARGUMENT_SCALAR) continue;
    printf(" =");
    for (size_t b = 0; b < argument->size_bytes; ++b) printf("%02x", argument->value[b]);
  }
}

static uint64_t Hash(uint64_t hash, const char* text) {
  for (; *text != '\0'; ++text) hash = hash * 1000003 + (unsigned char)*text;
  return hash;
}

static void PrintPlan(const hone_plan* plan) {
  const char* const provenances[] = {"", "TUNED", "NEIGHBOR", "REFERENCE"};
  uint64_t source = 0;
  for (unsigned k = 0; k < plan->source_count; ++k) source = Hash(source, plan->source[k]);
  printf("%s %s %s [%s] source:%" PRIu64 " options:%" PRIu64, provenances[plan->provenance],
         plan->checked ? "checked" : "unchecked", plan->strategy, plan->params, source,
         Hash(0, plan->build_options));
  PrintBuffers(plan->buffers, plan->buffer_count);
  PrintBuffers(plan->scratch, plan->scratch_count);
  PrintBuffers(plan->prepared, plan->prepared_count);
  for (unsigned k = 0; k < plan->launch_count; ++k) {
    for (unsigned step = 0; step < plan->launches[k].step_count; ++step) {
      hone_launch room;
      const hone_launch* launch = hone_launch_at(plan, &plan->launches[k], step, &room);
      if (launch != NULL) PrintLaunch(plan, launch);
    }
  }
}

int main(void) {
  const char* const statuses[] = {"", "NO_PLAN", "NEGATIVE_SIZE", "BAD_SIZES", "FIXED_SHAPE"};
  int workload;
  unsigned flags;
  int64_t s[4];
  char device[256];
  while (scanf("%d %u %" SCNd64 " %" SCNd64 " %" SCNd64 " %" SCNd64 ":%255[^\n]", &workload, &flags,
               &s[0], &s[1], &s[2], &s[3], device) == 7) {
    hone_plan plan;
    const hone_status status = Ask(workload, device, s, flags, &plan);
    printf("%s", statuses[status]);
    if (status == HONE_OK) PrintPlan(&plan);
    printf("\n");
  }
  return 0;
}
