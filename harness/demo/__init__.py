"""The benchmarks and submissions that `benchvet demo` audits."""
