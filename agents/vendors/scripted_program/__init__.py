"""A small agent CLI with a script in place of a model, for the demo, tests and benchmarks.

It starts outside Coral's package, so it imports only the standard library and, relatively, itself.
"""
