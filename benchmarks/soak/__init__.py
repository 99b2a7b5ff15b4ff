"""A team of scripted agents works through tasks and mail while faults strike at random."""

from benchmarks.soak.run import Plan, soak

__all__ = ["Plan", "soak"]
