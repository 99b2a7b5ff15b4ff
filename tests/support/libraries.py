"""What `forking` imports once. None of it may read a setting or start a thread or an event loop."""

import gc
import os
from importlib import import_module

# A module that does read a setting then fails here, and does not give each server the tests' own.
os.environ.pop("DJANGO_SETTINGS_MODULE", None)

LIBRARIES = """
    celery.app.amqp celery.app.base celery.beat celery.concurrency.thread celery.worker.consumer click
    cryptography.fernet daphne.http_protocol daphne.ws_protocol django.contrib.admin
    django.contrib.postgres.fields django.core.management.commands.migrate django.test environ filelock
    libtmux markdown_it psutil pygments.formatters redis.asyncio requests
    twisted.internet.asyncioreactor twisted.internet.endpoints wcmatch.glob whitenoise.middleware yaml
"""
for name in LIBRARIES.split():
    import_module(name)
gc.freeze()
