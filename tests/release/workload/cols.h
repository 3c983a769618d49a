#define COLS 8
