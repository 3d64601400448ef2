# SPDX-License-Identifier: MIT
"""What can be sent."""

from typing import TYPE_CHECKING, Mapping, NamedTuple, Union

if TYPE_CHECKING:
    from ._sqsq import Message

Data = Union[bytes, bytearray, memoryview, str]
#: A received Message brings its body, group and attributes.
Body = Union[Data, "Message"]
#: A str has the type String, and bytes the type Binary. A pair gives the type and then the value.
Attributes = Mapping[str, Union[Data, tuple[str, Data]]]


class Outgoing(NamedTuple):
    """An entry of a batch that has more than a body. The fields are the arguments of Queue.send()."""

    # The extension reads the fields by their position.
    body: Body
    group: str | None = None
    dedup_id: str | None = None
    attributes: Attributes | None = None
    delay: float | None = None
