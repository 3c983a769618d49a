"""Compiles the protocol's description into the wheel."""

from importlib.resources import files
from pathlib import Path
from typing import Any

from grpc_tools import protoc
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

DESCRIPTION = "client/python/hone/protocol.binpb"


class ProtocolHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        arguments = [
            "protoc",
            f"--proto_path={Path(self.root, 'proto')}",
            f"--proto_path={files('grpc_tools') / '_proto'}",
            f"--descriptor_set_out={Path(self.root, DESCRIPTION)}",
            "--include_imports",
            "hone/v1/service.proto",
        ]
        if protoc.main(arguments) != 0:
            raise RuntimeError("protoc failed on proto/hone/v1/service.proto")
        build_data["artifacts"].append(DESCRIPTION)
