// Milliseconds apart, so that a sample that another process delays does not change the order.
#define SPIN_COUNT (MODE == 1 ? 160000 : MODE == 2 ? 40000 : 0)

#if defined(IN_THE_CLIENT) && MODE == 3
#error this builds only in the daemon
#endif
