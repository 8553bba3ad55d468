"""Ctrl-C, for work that must not be cut at just any line."""

import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def deferred_ctrl_c() -> Iterator[Callable[[], bool]]:
    """Raises KeyboardInterrupt only when the block has ended. It gives a function that says whether one is due.

    Dagster puts its own handlers in place during a run, and libraries swallow or rename what those raise. So signals
    are noted through the interpreter's wake-up socket, which gets the number of each whatever its handler is.
    """
    reader, writer = socket.socketpair()
    reader.setblocking(False)
    writer.setblocking(False)
    received: set[int] = set()

    def was_pressed() -> bool:
        with suppress(BlockingIOError):
            received.update(reader.recv(4096))
        return bool(received & {signal.SIGINT, signal.SIGTERM})

    with reader, writer:
        earlier_socket = signal.set_wakeup_fd(writer.fileno())
        handlers = {number: signal.signal(number, lambda *_: None) for number in (signal.SIGINT, signal.SIGTERM)}
        # Python prints an interrupt that falls inside a finalizer, and goes on.
        show = sys.unraisablehook
        sys.unraisablehook = lambda error: None if was_pressed() else show(error)
        try:
            yield was_pressed
        finally:
            sys.unraisablehook = show
            for number, handler in handlers.items():
                signal.signal(number, handler)
            signal.set_wakeup_fd(earlier_socket)
            if was_pressed():
                raise KeyboardInterrupt
