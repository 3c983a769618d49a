"""The lines of docs/reference/security.md about who may call, on loopback."""

import json
import os
import resource
import socket
import stat
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import grpc
import pytest
from api import Api
from applications import ROOT, Application, is_honest
from conftest import BUILD, Hone, eventually
from credentials import tcp_settings
from grpc import StatusCode
from workloads import write

ADMINISTER = {"Backup", "CancelJob", "Diagnose", "Export", "ForgetWorkload", "GetProfile", "Import"}
ADMINISTER |= {
    "Attach",
    "Compare",
    "GetWorkload",
    "Test",
    "Try",
    "Pin",
    "RegisterWorkload",
    "Stop",
    "Tune",
    "Unpin",
}


class Remote:
    """Clients of a daemon that listens on TCP."""

    def __init__(self, hone, keys, **settings):
        hone.env |= tcp_settings(keys) | settings
        hone("start")
        self.address = hone("status")["addresses"][0]
        self.keys = keys
        self.home = hone.home.with_name("elsewhere")

    def variables(self, token=None, name=None, authority="ca"):
        files = {
            "HONE_SERVER_CA": f"{authority}.pem",
            "HONE_TOKEN_FILE": token and f"{token}.token",
            "HONE_CLIENT_CERT": name and f"{name}.pem",
            "HONE_CLIENT_KEY": name and f"{name}.key",
        }
        named = {variable: str(self.keys / file) for variable, file in files.items() if file}
        return {**named, "HONE_ADDRESS": self.address, "HONE_HOME": str(self.home)}

    def cli(self, *args, **keywords):
        return Hone(self.home, self.variables(*args, **keywords))

    def channel(self, token=None):
        credentials = grpc.ssl_channel_credentials((self.keys / "ca.pem").read_bytes())
        if token:
            secret = (self.keys / f"{token}.token").read_text().strip()
            call = grpc.access_token_call_credentials(secret)
            credentials = grpc.composite_channel_credentials(credentials, call)
        return grpc.secure_channel(self.address, credentials)

    def socket(self):
        host, port = self.address.split(":")
        return socket.create_connection((host, port), timeout=60)


def code_of(channel, method, request=b""):
    try:
        list(channel.stream_stream(method)(iter([request]), timeout=60))
    except grpc.RpcError as error:
        return error.code()
    return StatusCode.OK


def test_by_default_only_the_owner_can_connect(hone, keys):
    hone.env |= tcp_settings(keys) | {"HONE_LISTEN": ""}
    hone("start")
    status = hone("status")
    assert (status["addresses"], status["metrics_url"]) == ([f"unix:{hone.home}/honed.sock"], "")
    assert stat.S_IMODE((hone.home / "honed.sock").stat().st_mode) == 0o600
    process = Path(f"/proc/{status['process_id']}")
    tables = [table for table in (process / "net/tcp", process / "net/tcp6") if table.exists()]
    rows = [line.split() for table in tables for line in table.read_text().splitlines()[1:]]
    held = {link.resolve().name for link in (process / "fd").iterdir()}
    assert not held & {f"socket:[{row[9]}]" for row in rows}


def test_a_group_gets_a_socket_of_its_own(hone, tmp_path):
    group = 4242 if os.geteuid() == 0 else os.getegid()
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        path = Path(folder, "honed.sock")
        path.write_text("precious")
        hone.env |= {"HONE_SHARED_SOCKET": str(path), "HONE_SOCKET_GROUP": str(group)}
        assert "in the way" in hone.fails(1, "start")
        path.unlink()
        hone("start")
        assert (stat.S_IMODE(path.stat().st_mode), path.stat().st_gid) == (0o660, group)
        member = Hone(tmp_path / "member", {"HONE_ADDRESS": f"unix:{path}"})
        assert member("status")["home"] == str(hone.home)
        rival = Hone(tmp_path / "rival", {"HONE_SHARED_SOCKET": str(path)})
        assert "something else listens there" in rival.fails(1, "start")
        for gid, failed in [(group, 0), (group + 1, 1)] if os.geteuid() == 0 else []:
            script = f"import socket; socket.socket(socket.AF_UNIX).connect('{path}')"
            user = {"user": 4242, "group": gid, "extra_groups": [], "capture_output": True}
            assert subprocess.run(["/usr/bin/python3", "-c", script], **user).returncode == failed
        hone("stop")
        assert f"cannot reach honed at unix:{path}" in member.fails(1, "devices")
        assert not member.home.exists()


def test_tcp_is_never_served_without_tls_and_credentials(hone, keys, tmp_path):
    (tmp_path / "short").write_text("# A comment\nhunter2\n")
    nobody = ("QUERY_TOKEN_FILE", "ADMIN_TOKEN_FILE", "TLS_CLIENT_CA", "ADMIN_NAMES")
    for changes, cause in [
        ({"TLS_KEY": ""}, "never serves TCP without TLS"),
        (dict.fromkeys(nobody, ""), "never serves TCP without credentials"),
        ({"TLS_KEY": keys / "bob.key"}, "bob.key is not the key of"),
        ({"TLS_CERT": keys / "server.key"}, "holds no PEM certificate"),
        ({"TLS_CLIENT_CA": "/dev/zero"}, "larger than 1 MiB"),
        ({"ADMIN_TOKEN_FILE": tmp_path / "short"}, "short:2: a token is 24 to"),
        ({"ADMIN_TOKEN_FILE": "/dev/null"}, "holds no token"),
        ({"ADMIN_TOKEN_FILE": keys / "query.token"}, "give each role its own"),
        ({"LISTEN": "7878"}, "write HOST:PORT"),
        ({"QUERY_TOKEN_FILE": "hunter2"}, "query-token-file: No such file"),
    ]:
        hone.env |= tcp_settings(keys) | {f"HONE_{k}": str(v) for k, v in changes.items()}
        assert cause in hone.fails(1, "start")
    assert "hunter2" not in (hone.home / "honed.log").read_text()


def test_every_call_needs_credentials_and_its_role(hone, keys):
    remote = Remote(hone, keys)
    with remote.channel("query") as reader, remote.channel() as anyone:
        methods = {name: f"/hone.v1.Hone/{name}" for name in Api(reader).methods}
        methods["health"] = "/grpc.health.v1.Health/Check"
        methods["reflection"] = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
        assert {code_of(anyone, path) for path in methods.values()} == {StatusCode.UNAUTHENTICATED}
        codes = {name: code_of(reader, path) for name, path in methods.items()}
    assert {name for name in codes if codes[name] == StatusCode.PERMISSION_DENIED} == ADMINISTER
    assert StatusCode.UNAUTHENTICATED not in codes.values()
    with grpc.insecure_channel(remote.address) as plain:
        assert code_of(plain, methods["health"]) == StatusCode.UNAVAILABLE
    counts = hone("status")["refusal_counts"]
    assert (int(counts["credentials"]), int(counts["role"])) == (len(methods), len(ADMINISTER))


def test_the_command_line_over_tls_and_where_tokens_never_go(hone, keys, tmp_path):
    remote = Remote(hone, keys, GRPC_VERBOSITY="debug")
    twice = write(tmp_path / "twice")
    assert "does not know this token" in remote.cli("unknown").fails(1, "devices")
    assert "needs a token or a client certificate" in remote.cli().fails(1, "devices")
    (said,) = remote.cli("admin", authority="other-ca").fails(1, "devices").splitlines()
    assert "HONE_SERVER_CA must vouch" in said
    assert "devices" not in remote.cli(name="stranger").run("devices", "--json").stdout
    mixed = remote.cli(name="alice")
    mixed.env["HONE_CLIENT_KEY"] = str(keys / "bob.key")
    assert "bob.key is not the key" in mixed.fails(2, "devices")
    assert "certificate in use is valid until" in remote.cli("admin").run("doctor").stdout
    for reader in (remote.cli("query"), remote.cli(name="bob")):
        assert "name a registered workload" in reader.fails(1, "tune", twice)
        assert "administer role" in reader.fails(1, "stop")
    winner = remote.cli("admin")("tune", twice)["best"]["params"]
    remote.cli(name="alice")("pin", "twice")
    best = remote.cli("query")("best", "twice")["best"]
    assert (best["params"], best["provenance"]) == (winner, "PROVENANCE_PINNED")

    token = (keys / "query.token").read_text().strip()
    for saved in (f"\ufeff{token}\r\n", f"# Ours\n\n  {token} "):
        (keys / "saved.token").write_text(saved)
        remote.cli("saved")("status")
    seen = (hone.home / "honed.log").read_text() + str(hone("status"))
    for pid in hone.processes("honed") + hone.processes("hone-worker"):
        seen += "".join(Path(f"/proc/{pid}", part).read_text() for part in ("cmdline", "environ"))
    assert [file for file in keys.glob("*.token") if file.read_text().strip() in seen] == []
    remote.cli("admin")("stop")
    eventually(lambda: not hone.processes("honed"))


@pytest.mark.parametrize(
    "driver",
    [[BUILD / "libexec/hone/client_driver"], [sys.executable, ROOT / "tests/client/driver.py"]],
    ids=["cpp", "python"],
)
def test_the_libraries_over_tls(hone, keys, pocl, tmp_path, driver):
    remote = Remote(hone, keys)

    def start(changes=(), **credentials):
        variables = pocl | remote.variables(**credentials) | dict(changes)
        return Application([*driver, "{}"], tmp_path / "errors", variables)

    mixed = start({"HONE_CLIENT_KEY": str(keys / "bob.key")}, name="alice")
    assert mixed.run()["error"] == "BadInput"
    mixed.end()
    admin, reader = start(name="alice"), start(token="query")
    assert reader.run()["error"] == "Refused"
    assert is_honest(admin.run())
    assert is_honest(reader.run(workload="marked"))
    hone("stop")
    assert is_honest(reader.run(workload="marked"))
    lost = reader.run(workload="sgemm")
    assert lost["error"] == "NoDaemon"
    assert remote.address in lost["message"]
    assert (admin.end(), reader.end()) == (0, 0)
    assert not remote.home.exists()


def test_floods_are_refused_under_a_cap_on_memory_and_descriptors(hone, keys):
    remote = Remote(hone, keys, HONE_RATE_LIMIT="5")
    daemon = hone("status")["process_id"]
    resource.prlimit(daemon, resource.RLIMIT_NOFILE, (128, 128))
    resource.prlimit(daemon, resource.RLIMIT_CPU, (20, 20))
    resource.prlimit(daemon, resource.RLIMIT_DATA, (1 << 30, 1 << 30))
    health = "/grpc.health.v1.Health/Check"
    silent = remote.socket()
    for _ in range(30):
        with remote.socket() as plain, suppress(OSError):
            plain.sendall(b"GET / HTTP/1.0\r\n\r\n")
            plain.recv(1)
    with remote.channel("query") as reader, remote.channel() as anyone:
        assert StatusCode.RESOURCE_EXHAUSTED in (code_of(reader, health) for _ in range(500))
        huge = bytes(8 << 20)
        assert {code_of(anyone, health, huge) for _ in range(20)} == {StatusCode.UNAUTHENTICATED}
    with remote.channel("admin") as admin:
        assert code_of(admin, "/hone.v1.Hone/GetBest", huge + b"!") == StatusCode.RESOURCE_EXHAUSTED
    with ExitStack() as stack:
        idle = [stack.enter_context(remote.socket()) for _ in range(80)]
        assert idle[-1].recv(1) == b""
        assert int(hone("status")["refusal_counts"]["capacity"]) > 0

    def refused_for_rate():
        return int(hone("status")["refusal_counts"]["rate"])

    before = refused_for_rate()

    def connects_too_fast():
        for _ in range(50):
            remote.socket().close()
        return refused_for_rate() > before

    eventually(connects_too_fast)
    eventually(lambda: remote.cli("admin").run("status").returncode == 0)
    status = Path(f"/proc/{daemon}/status").read_text()
    assert int(status.partition("VmHWM:")[2].split()[0]) < 150_000
    with silent:
        assert silent.recv(1) == b""
    lines = (hone.home / "honed.log").read_text().splitlines()
    assert 0 < [json.loads(line)["event"] for line in lines].count("grpc") < 30


def test_remote_watchers_cannot_keep_the_owner_out(hone, keys, tmp_path):
    remote = Remote(hone, keys)
    with remote.channel("query") as reader:
        api, study = Api(reader), {"workload": "reduce"}
        watchers = []
        for _ in range(256):
            watchers.append(api("WatchBest", study=study, no_tune=True))
            next(watchers[-1])
        with pytest.raises(grpc.RpcError, match="256 streaming calls"):
            next(api("WatchBest", study=study))
        hone("backup", tmp_path / "copy.db")
    assert hone("status")["refusal_counts"]["capacity"] == "1"


def test_calls_on_a_connection_and_waiting_queries_are_bounded(hone, tmp_path):
    stuck = "#include <unistd.h>\n__attribute__((constructor)) void stick(void) { pause(); }"
    command = ["cc", "-shared", "-xc", "-", "-o", tmp_path / "stuck.so"]
    subprocess.run(command, input=stuck, text=True, check=True)
    (tmp_path / "stuck.icd").write_text(f"{tmp_path}/stuck.so\n")
    hone.env["OCL_ICD_VENDORS"] = str(tmp_path)
    hone("start")
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(hone.home / "honed.sock"))
        most_streams = struct.pack(">HI", 3, 512)  # In HTTP/2's first frame.
        assert most_streams in connection.recv(4096)
    query = b"\n\x07\n\x05sgemm"  # A study that has only a workload.
    with ExitStack() as stack:
        calls = []
        for _ in range(5):
            alone = [("grpc.use_local_subchannel_pool", 1)]
            channel = stack.enter_context(
                grpc.insecure_channel(f"unix:{hone.home}/honed.sock", alone)
            )
            calls += [
                channel.unary_unary("/hone.v1.Hone/GetBest").future(query) for _ in range(206)
            ]
        eventually(lambda: sum(call.done() for call in calls) >= 5 * 206 - 1024)
        codes = [call.code() for call in calls if call.done()]
        assert codes == [StatusCode.RESOURCE_EXHAUSTED] * (5 * 206 - 1024)
