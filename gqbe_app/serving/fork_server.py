"""Imported by the process that forks the workers of a server, which inherit its effects."""

import signal
from importlib import import_module

from gqbe_app.serving.warm_up import warm_up
from gqbe_common.rpc.logs import configure_logs

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends the warm-up without a traceback.
configure_logs("warning")
import_module("gqbe_app.serving.roles")  # Or each worker would import its parts.
warm_up()
# From here on, a signal to the server's whole group must let running requests end.
for number in (signal.SIGINT, signal.SIGTERM):
    signal.signal(number, signal.SIG_IGN)
