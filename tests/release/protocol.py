"""A release's protocol, as a descriptor set: its promises, and a client that knows only it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc
from google.protobuf import descriptor_pool, json_format, message_factory
from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FieldDescriptorProto,
    FileDescriptorSet,
)

Json = dict[str, Any]


def _enum_promises(scope: str, enum: EnumDescriptorProto) -> Iterator[str]:
    return (f"{scope}.{enum.name}: {value.name} = {value.number}" for value in enum.value)


def _message_promises(scope: str, message: DescriptorProto) -> Iterator[str]:
    name = f"{scope}.{message.name}"
    yield f"message {name}"
    for field in message.field:
        if field.HasField("oneof_index") and not field.proto3_optional:
            label = f"oneof {message.oneof_decl[field.oneof_index].name}"
        elif field.label == field.LABEL_REPEATED:
            label = "repeated"
        else:
            label = "optional" if field.proto3_optional else "plain"
        kind = field.type_name or FieldDescriptorProto.Type.Name(field.type)
        yield f"{name}: {label} {kind} {field.name} = {field.number} [{field.json_name}]"
    for nested in message.nested_type:
        yield from _message_promises(name, nested)
    for enum in message.enum_type:
        yield from _enum_promises(name, enum)


def promises(protocol: FileDescriptorSet) -> set[str]:
    """All that clients rely on, on the wire, in JSON or in generated code. It may only grow."""
    found: set[str] = set()
    for file in protocol.file:
        if not file.package.startswith("hone."):
            continue
        for message in file.message_type:
            found.update(_message_promises(file.package, message))
        for enum in file.enum_type:
            found.update(_enum_promises(file.package, enum))
        for service in file.service:
            found.update(
                f"rpc {file.package}.{service.name}.{rpc.name}"
                f"({'stream ' * rpc.client_streaming}{rpc.input_type}) "
                f"returns ({'stream ' * rpc.server_streaming}{rpc.output_type})"
                for rpc in service.method
            )
    return found


def compile_protocol(source: Path, out: Path) -> FileDescriptorSet:
    """Writes the descriptor set of the public protocol in `source`, the project's proto/."""
    from grpc_tools import protoc

    status = protoc.main(
        [
            "protoc",
            f"--proto_path={source}",
            f"--proto_path={Path(protoc.__file__).with_name('_proto')}",
            f"--descriptor_set_out={out}",
            "--include_imports",
            *sorted(str(path) for path in source.glob("hone/v1/*.proto")),
        ]
    )
    if status != 0:
        raise RuntimeError(f"protoc failed on {source}")
    return FileDescriptorSet.FromString(out.read_bytes())


class Client:
    """Calls the daemon in JSON. It is blind to whatever was added after its descriptor set."""

    def __init__(self, descriptors: Path, channel: grpc.Channel) -> None:
        self._channel = channel
        self._pool = descriptor_pool.DescriptorPool()
        for file in FileDescriptorSet.FromString(descriptors.read_bytes()).file:
            self._pool.Add(file)

    def call(self, name: str, request: Json) -> Json:
        """For a call with one request and one response."""
        method = self._pool.FindMethodByName(f"hone.v1.Hone.{name}")
        message = json_format.ParseDict(request, self._new(method.input_type.full_name))
        call: Any = self._channel.unary_unary(f"/hone.v1.Hone/{name}")
        return self._read(method.output_type.full_name, call(message.SerializeToString(), 120))

    def records(self, archive: Path) -> list[Json]:
        """The records of a file in the format of archive.proto."""
        rest = archive.read_bytes().partition(b"\n")[2][:-16]
        found = []
        while rest:
            start = next(k for k, byte in enumerate(rest) if byte < 128) + 1
            end = start + sum((byte & 127) << 7 * k for k, byte in enumerate(rest[:start]))
            found.append(self._read("hone.v1.ArchiveRecord", rest[start:end]))
            rest = rest[end:]
        return found

    def _new(self, name: str) -> Any:
        return message_factory.GetMessageClass(self._pool.FindMessageTypeByName(name))()

    def _read(self, name: str, data: bytes) -> Json:
        message = self._new(name).FromString(data)
        return json_format.MessageToDict(message, preserving_proto_field_name=True)
