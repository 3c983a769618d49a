"""hone.v1 as a client in another language finds it, through reflection."""

from google.protobuf import descriptor_pool, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)


class Api:
    def __init__(self, channel):
        self.channel = channel
        pool = descriptor_pool.DescriptorPool(ProtoReflectionDescriptorDatabase(channel))
        self.methods = pool.FindServiceByName("hone.v1.Hone").methods_by_name

    def __call__(self, name, **fields):
        method = self.methods[name]
        request = message_factory.GetMessageClass(method.input_type)(**fields)
        response = message_factory.GetMessageClass(method.output_type)
        kind = "_".join(
            "stream" if s else "unary" for s in (method.client_streaming, method.server_streaming)
        )
        call = getattr(self.channel, kind)(
            f"/hone.v1.Hone/{name}", type(request).SerializeToString, response.FromString
        )
        return call(iter([request]) if method.client_streaming else request)

    def register(self, folder):
        chunks = [{"path": path.name, "content": path.read_bytes()} for path in folder.iterdir()]
        return self("RegisterWorkload", chunks=chunks).workload.id

    def pages(self, name, **fields):
        pages = [self(name, **fields)]
        while token := pages[-1].next_page_token:
            pages.append(self(name, page_token=token, **fields))
        return pages
