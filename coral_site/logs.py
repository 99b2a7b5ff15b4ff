import logging

# By name, so that loading the settings does not import Celery.
BROKER_AWAY = ("kombu.exceptions.OperationalError", "celery.beat.SchedulingError")


def one_line_for_an_outage(record: logging.LogRecord) -> bool:
    """While Redis is away every trigger fails, and their tracebacks would bury all else."""
    kind = record.exc_info and record.exc_info[0]
    if kind and f"{kind.__module__}.{kind.__name__}" in BROKER_AWAY:
        record.msg, record.args, record.exc_info = record.getMessage().splitlines()[0], None, None
    return True
