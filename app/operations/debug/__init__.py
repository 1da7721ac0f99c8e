"""The debugger's operations, on files of runs. The experiments themselves are in `sim/debug/`."""
