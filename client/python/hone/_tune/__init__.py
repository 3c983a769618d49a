"""`hone.tune`, which makes a workload of a program's own source, arrays and functions."""
