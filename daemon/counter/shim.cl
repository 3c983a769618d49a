// Declares the sub-group built-ins, which Oclgrind lacks and sub_groups.cc supplies.

#define HONE_BUILT_IN __attribute__((overloadable, convergent))
#define HONE_QUERY __attribute__((overloadable, const))

uint HONE_QUERY get_sub_group_size(void);
uint HONE_QUERY get_max_sub_group_size(void);
uint HONE_QUERY get_num_sub_groups(void);
uint HONE_QUERY get_enqueued_num_sub_groups(void);
uint HONE_QUERY get_sub_group_id(void);
uint HONE_QUERY get_sub_group_local_id(void);

void HONE_BUILT_IN work_group_barrier(cl_mem_fence_flags);
void HONE_BUILT_IN sub_group_barrier(cl_mem_fence_flags);
int HONE_BUILT_IN sub_group_all(int);
int HONE_BUILT_IN sub_group_any(int);
int HONE_BUILT_IN sub_group_elect(void);
uint4 HONE_BUILT_IN sub_group_ballot(int);

#define HONE_FOLDS(T, op)                                  \
  T HONE_BUILT_IN sub_group_reduce_##op(T);                \
  T HONE_BUILT_IN sub_group_scan_inclusive_##op(T);        \
  T HONE_BUILT_IN sub_group_scan_exclusive_##op(T);        \
  T HONE_BUILT_IN sub_group_non_uniform_reduce_##op(T);

#define HONE_COLLECTIVES(T)                                \
  HONE_FOLDS(T, add)                                       \
  HONE_FOLDS(T, min)                                       \
  HONE_FOLDS(T, max)                                       \
  T HONE_BUILT_IN sub_group_broadcast(T, uint);            \
  T HONE_BUILT_IN sub_group_broadcast_first(T);            \
  T HONE_BUILT_IN sub_group_shuffle(T, uint);              \
  T HONE_BUILT_IN sub_group_shuffle_xor(T, uint);          \
  T HONE_BUILT_IN sub_group_shuffle_up(T, uint);           \
  T HONE_BUILT_IN sub_group_shuffle_down(T, uint);         \
  T HONE_BUILT_IN intel_sub_group_shuffle(T, uint);        \
  T HONE_BUILT_IN intel_sub_group_shuffle_xor(T, uint);

HONE_COLLECTIVES(int)
HONE_COLLECTIVES(uint)
HONE_COLLECTIVES(long)
HONE_COLLECTIVES(ulong)
HONE_COLLECTIVES(float)
HONE_COLLECTIVES(double)
