# SPDX-License-Identifier: MIT
"""Message queues with leases, ordered groups and deduplication, kept by the sqsq kernel module.

Queue opens one, and consume() runs a function for each of its messages. sqsq.aio has the same for asyncio.
"""

from ._consumer import Reject, consume
from ._errors import ClosedError, DeniedError, Error, ExistsError, FullError, LeaseError, NoQueueError
from ._outgoing import Outgoing
from ._sqsq import Message, Queue, Sent, __version__, list_queues

__all__ = [
    "ClosedError", "DeniedError", "Error", "ExistsError", "FullError", "LeaseError", "Message", "NoQueueError",
    "Outgoing", "Queue", "Reject", "Sent", "__version__", "consume", "list_queues",
]
