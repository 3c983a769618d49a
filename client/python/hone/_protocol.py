"""The messages of hone.v1, made at import from their description.

Generated code would tie the wheel to one range of Protobuf versions, and would clash with an
application's own copy of the protocol. Messages stay inside the package, so they go untyped.
"""

from importlib.resources import files
from typing import Any, TypeAlias

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Message: TypeAlias = Any


def _load_service() -> Any:
    pool: Any = descriptor_pool.DescriptorPool()
    description = files("hone").joinpath("protocol.binpb").read_bytes()
    for file in descriptor_pb2.FileDescriptorSet.FromString(description).file:
        pool.Add(file)
    return pool.FindServiceByName("hone.v1.Hone")


SERVICE = _load_service()


def message_classes(method: str) -> tuple[Any, Any]:
    """A method's request and response."""
    found = SERVICE.methods_by_name[method]
    make = message_factory.GetMessageClass
    return make(found.input_type), make(found.output_type)


def optional(message: Message, field: str) -> Any:
    return getattr(message, field) if message.HasField(field) else None


def enum_word(message: Message, field: str) -> str:
    """An enum's value in lower case and without its prefix: "wrong_result"."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    prefix = values[0].name.removesuffix("UNSPECIFIED")
    name: str = values.get(getattr(message, field), values[0]).name
    return name.removeprefix(prefix).lower()


def seconds(duration: Message) -> float:
    return float(duration.seconds + duration.nanos * 1e-9)


def duration(nanoseconds: int) -> dict[str, int]:
    whole = int(nanoseconds / 10**9)
    return {"seconds": whole, "nanos": nanoseconds - whole * 10**9}
