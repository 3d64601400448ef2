# SPDX-License-Identifier: MIT
"""The exceptions."""

from __future__ import annotations

import errno
from typing import TYPE_CHECKING, Sequence

if TYPE_CHECKING:
    from ._sqsq import Sent


class Error(OSError):
    """A failure that the module or libsqsq reported. Its `filename` is the queue's name."""

    #: The cause's name in <linux/sqsq.h> without SQSQ_E_, such as "NEED_GROUP", or None if there is only an errno.
    cause: str | None = None
    #: After a batch, each entry's outcome. An entry whose outcome is not an Error has succeeded.
    results: Sequence[Sent | Error | None] = ()


class NoQueueError(Error, FileNotFoundError):
    """The queue, or its dead-letter queue, does not exist."""


class ExistsError(Error, FileExistsError):
    """The name is taken."""


class DeniedError(Error, PermissionError):
    """This user or descriptor lacks the right."""


class FullError(Error, BlockingIOError):
    """The queue has no room."""


class LeaseError(Error):
    """The lease is over, or its message has gone."""


class ClosedError(Error):
    """The Queue has been closed."""


_CLASSES: dict[int, type[Error]] = {
    errno.ENOENT: NoQueueError,
    errno.EEXIST: ExistsError,
    errno.EACCES: DeniedError,
    errno.EPERM: DeniedError,
    errno.EAGAIN: FullError,
    errno.ESTALE: LeaseError,
    errno.ENOMSG: LeaseError,
    errno.EBADF: ClosedError,
}

# A traceback then shows the name that a program would catch.
for _class in Error, *_CLASSES.values():
    _class.__module__ = "sqsq"


def make_error(number: int, text: str, cause: str | None, queue_name: str | None) -> Error:
    """The extension calls this for each failure."""
    error = _CLASSES.get(number, Error)(number, "the queue is closed" if number == errno.EBADF else text, queue_name)
    error.cause = cause
    return error
