"""Records and errors as protobuf messages, and back. The client and the server both use this."""

from gqbe.messages.records import from_message, to_message
from gqbe.messages.status import from_status, to_status
from gqbe.messages.streaming import from_parts, to_parts

__all__ = ["from_message", "from_parts", "from_status", "to_message", "to_parts", "to_status"]
