"""Where the daemon is, and the credentials that it wants, as the environment says."""

import os
import re
import ssl
import weakref
from dataclasses import dataclass
from pathlib import Path

import grpc

from hone._errors import BadInputError, DisconnectedError

OPTIONS = [("grpc.max_receive_message_length", -1), ("grpc.use_local_subchannel_pool", 1)]
# A link may go silent without closing.
KEEPALIVE = [
    ("grpc.keepalive_time_ms", 10_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
]
LARGEST_FILE_BYTES = 1 << 20


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE_BYTES + 1)
    except OSError as error:
        raise BadInputError(f"cannot read {path}: {error.strerror}") from None
    if len(content) > LARGEST_FILE_BYTES:
        raise BadInputError(f"{path} is larger than 1 MiB")
    return content.decode("utf-8-sig", errors="replace")


def _read_token(path: Path) -> str:
    if not os.access(path, os.F_OK):  # Its name may be a token, put there by mistake.
        raise BadInputError("HONE_TOKEN_FILE: no such file; it takes the path of a file of tokens")
    lines = (line.strip() for line in _read(path).splitlines())
    token = next((line for line in lines if line and not line.startswith("#")), "")
    if not re.fullmatch(r"[!-~]{24,1024}", token):
        raise BadInputError(f"{path}: a token is 24 to 1024 ASCII characters without spaces")
    return token


def _read_pem(path: Path | None) -> bytes | None:
    if path is None:
        return None
    if "-----BEGIN " not in (text := _read(path)):
        raise BadInputError(f"{path} is not a PEM file")
    return text.encode()


def _check_key_pair(certificate: Path, key: Path) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise BadInputError(
            f"{certificate} and {key} must be a PEM certificate and its key, without a "
            f"passphrase: {error.strerror}"
        ) from None


def _path(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).absolute() if value else None


@dataclass(frozen=True)
class Address:
    """The files are read again for each channel, so that they can be replaced."""

    home: Path
    target: str  # Empty for the daemon of `home`.
    token_file: Path | None
    authorities: Path | None
    certificate: Path | None
    key: Path | None

    @classmethod
    def from_environment(cls) -> "Address":
        state = Path(os.environ.get("XDG_STATE_HOME", ""))
        state = state if state.is_absolute() else Path("~/.local/state").expanduser()
        return cls(
            _path("HONE_HOME") or state / "hone",
            os.environ.get("HONE_ADDRESS", ""),
            _path("HONE_TOKEN_FILE"),
            _path("HONE_SERVER_CA"),
            _path("HONE_CLIENT_CERT"),
            _path("HONE_CLIENT_KEY"),
        )

    @property
    def is_own(self) -> bool:
        """Whether this is the daemon of the home, which a client may start."""
        return not self.target

    def unreachable(self, cause: str) -> str:
        if self.is_own:
            return f"lost honed ({cause}); its log is {self.home / 'honed.log'}"
        text = f"cannot reach honed at {self.target} ({cause})"
        if self.target.startswith("unix:"):
            return text
        text += "; if it runs, HONE_SERVER_CA must vouch for a certificate that names that host"
        return text + (", and its tls-client-ca for HONE_CLIENT_CERT" if self.certificate else "")

    def open_channel(self, owner: object) -> grpc.Channel:
        """The channel is good for as long as `owner` lives."""
        if self.target.startswith("unix:"):
            return grpc.insecure_channel(self.target, OPTIONS)
        if self.target:
            return grpc.secure_channel(self.target, self._credentials(), OPTIONS + KEEPALIVE)
        try:
            folder = os.open(self.home, os.O_PATH | os.O_DIRECTORY)
        except OSError as error:
            raise DisconnectedError(f"no honed runs in {self.home}: {error.strerror}") from None
        weakref.finalize(owner, os.close, folder).atexit = False
        # A socket's address ends at 107 bytes; this one fits wherever the home is.
        return grpc.insecure_channel(f"unix:/proc/self/fd/{folder}/honed.sock", OPTIONS)

    def _credentials(self) -> grpc.ChannelCredentials:
        if not re.fullmatch(r"[^/@\s]+:\d+", self.target):
            raise BadInputError("HONE_ADDRESS must be HOST:PORT or unix:PATH")
        if (self.certificate is None) != (self.key is None):
            raise BadInputError("HONE_CLIENT_CERT and HONE_CLIENT_KEY go together")
        if self.certificate and self.key:
            _check_key_pair(self.certificate, self.key)
        tls = grpc.ssl_channel_credentials(
            _read_pem(self.authorities), _read_pem(self.key), _read_pem(self.certificate)
        )
        if self.token_file is None:
            return tls
        token = grpc.access_token_call_credentials(_read_token(self.token_file))
        return grpc.composite_channel_credentials(tls, token)
