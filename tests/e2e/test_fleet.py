"""Real daemons on PoCL, with a nats-server on loopback. tests/daemon/fleet/ has the finer cases."""

import base64
import binascii
import http.client
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import pytest
import workloads
from conftest import Hone, eventually

NATS_SERVER = shutil.which("nats-server", path=os.environ["PATH"] + ":/usr/sbin")
pytestmark = pytest.mark.skipif(NATS_SERVER is None, reason="nats-server is not installed")


@pytest.fixture
def broker(tmp_path):
    """Starts it with a configuration, and gives its port."""
    servers = []

    def start(configuration=""):
        (tmp_path / "nats.conf").write_text(configuration)
        flags = f"-c nats.conf -js -a 127.0.0.1 -p -1 -l log -sd . --ports_file_dir {tmp_path}"
        servers.append(subprocess.Popen([NATS_SERVER, *flags.split()], cwd=tmp_path))
        ports = tmp_path / f"nats-server_{servers[-1].pid}.ports"
        eventually(lambda: ports.exists() and ports.read_text().endswith("}"))
        return json.loads(ports.read_text())["nats"][0].rpartition(":")[2]

    yield start
    for server in servers:
        server.kill()
        server.wait()


@pytest.fixture
def node(tmp_path, pocl):
    nodes = []

    def make(url, **environment):
        nodes.append(Hone(tmp_path / f"home{len(nodes)}", pocl))
        nodes[-1].env |= {"HONE_FLEET": url, **environment}
        return nodes[-1]

    yield make
    for each in nodes:
        each.run("stop")


def state(hone):
    hone("start")
    return hone("status")["fleet"]


def connected(hone):
    eventually(lambda: state(hone)["connected"])
    return hone


def openssl(folder, command, stdin=b""):
    words = ["openssl", *command.split()]
    return subprocess.run(words, cwd=folder, input=stdin, capture_output=True, check=True).stdout


def test_two_daemons_share_a_winner_over_tls(tmp_path, broker, node):
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
    names = "-subj /CN=localhost -addext subjectAltName=DNS:localhost"
    openssl(tmp_path, f"req -x509 {new_key} {names} -out cert.pem")
    port = broker(
        "tls { cert_file: cert.pem, key_file: key.pem, ca_file: cert.pem, verify: true }\n"
        'authorization { user: hone, password: "open-sesame" }\n'
    )
    url = f"tls://hone:open-sesame@localhost:{port}"
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    files = {"HONE_FLEET_CA": cert, "HONE_FLEET_CERT": cert, "HONE_FLEET_KEY": key}
    crash = "*(volatile __global float*)8 = 1;"
    right = f"if (MODE == 2) {crash} {workloads.RIGHT}"
    folder = workloads.write(tmp_path / "twice", right=right, reference=workloads.RIGHT)

    first = connected(node(url, HONE_METRICS="127.0.0.1:0", **files))
    assert first("tune", folder)["best"]["params"] == {"MODE": "1"}
    assert state(first)["server"] == f"localhost:{port}"
    workers = first.processes("hone-worker")
    assert workers
    assert all(b"sesame" not in Path(f"/proc/{pid}/environ").read_bytes() for pid in workers)
    eventually(lambda: state(first)["sent_count"] == "4")
    assert "4 sent" in first.run("status").stdout
    metrics = http.client.HTTPConnection(urlsplit(first("status")["metrics_url"]).netloc)
    metrics.request("GET", "/metrics")
    assert b"\nhone_fleet_sent_total 4\n" in metrics.getresponse().read()
    metrics.close()

    second = connected(node(url, HONE_BACKGROUND_SHARE="100", **files))
    eventually(lambda: second("best", folder)["best"]["provenance"] == "PROVENANCE_TUNED")
    eventually(second.idle)
    assert second("best", folder)["best"]["params"] == {"MODE": "1"}
    trials = second.by_mode(folder)
    assert trials[2]["status"] == "TRIAL_STATUS_CRASHED"
    assert "another node" in trials[2]["detail"]
    # On a loaded machine, the two may time the winner too differently for it to be taken as it is.
    assert 0 not in trials or state(second)["refused_winner_count"] != "0"

    wrong_password = node(url.replace("sesame", "sesame2"), **files)
    wrong_authority = node(url, HONE_FLEET_CERT=cert, HONE_FLEET_KEY=key)
    wrong_name = node(url.replace("localhost", "127.0.0.1"), **files)
    eventually(lambda: "uthorization" in state(wrong_password)["error"])
    eventually(lambda: "SSL" in state(wrong_authority)["error"])
    eventually(lambda: "SSL" in state(wrong_name)["error"])
    openssl(tmp_path, f"req -x509 {new_key.replace('key.pem', 'other.key')} {names} -out other.pem")
    only_other = files | {"HONE_FLEET_CA": str(tmp_path / "other.pem"), "SSL_CERT_FILE": cert}
    systems_authority = node(url, **only_other)
    eventually(lambda: "SSL" in state(systems_authority)["error"])
    for each in (first, wrong_password, wrong_authority):
        shown = each.run("status").stdout + json.dumps(each("status"))
        assert "sesame" not in shown + (each.home / "honed.log").read_text()


def test_a_password_is_not_sent_to_another_host_in_the_clear(node):
    assert "use a tls:// URL" in node("nats://hone:open-sesame@broker.invalid").fails(1, "start")


def test_a_better_winner_is_adopted_unasked(tmp_path, broker, node):
    url = f"nats://127.0.0.1:{broker()}"
    folder = workloads.write(tmp_path / "twice", edits={"[0, 1, 2]": "[0, 2]"})
    early = connected(node(url, HONE_BACKGROUND_SHARE="100"))
    assert early("tune", folder, "--trials", 1)["best"]["params"] == {"MODE": "0"}
    assert connected(node(url))("tune", folder)["best"]["params"] == {"MODE": "2"}
    eventually(lambda: 2 in early.by_mode(folder) and early.idle())
    adopted = early("best", folder)["best"]["params"] == {"MODE": "2"}
    assert adopted or state(early)["refused_winner_count"] == "1"


def test_a_killed_nodes_claims_expire(tmp_path, broker, node):
    url = f"nats://127.0.0.1:{broker()}"
    folder = workloads.write(tmp_path / "twice", mode1=workloads.HANG)
    doomed = connected(node(url, HONE_BUILDERS="3"))
    with doomed.start("tune", folder, "--timeout", "5m", "--budget", "10m") as tuning:
        # Its first trial has been acknowledged. The one that hangs keeps it from ever finishing.
        eventually(lambda: int(state(doomed)["sent_count"]) >= 1)
        assert int(state(doomed)["held_claim_count"]) >= 2
        os.kill(doomed.processes("honed")[0], signal.SIGKILL)
        tuning.kill()

    heir = connected(node(url))
    result = heir("tune", folder, "--timeout", "3s", "--budget", "10m")
    assert result["job"]["stop_reason"] == "STOP_REASON_EXHAUSTED"
    assert heir.by_mode(folder)[1]["status"] == "TRIAL_STATUS_TIMED_OUT"


def test_joins_with_a_credentials_file(tmp_path, broker, node):
    def nkey(payload):
        checked = payload + binascii.crc_hqx(payload, 0).to_bytes(2, "little")
        return base64.b32encode(checked).decode().rstrip("=")

    def make_key(kind):
        private = openssl(tmp_path, "genpkey -algorithm ed25519 -outform DER")
        (tmp_path / f"{kind}.der").write_bytes(private)
        public = openssl(tmp_path, "pkey -inform DER -pubout -outform DER", private)
        code = ord(kind) - ord("A")
        seed = bytes([18 << 3 | code >> 2, (code & 3) << 6]) + private[-32:]
        return nkey(bytes([code << 3]) + public[-32:]), nkey(seed)

    def token(issuer, subject, **claims):
        def encode(data):
            return base64.urlsafe_b64encode(data).decode().rstrip("=")

        body = {"iss": issuer, "sub": subject, "nats": {"version": 2, **claims}}
        parts = ({"typ": "JWT", "alg": "ed25519-nkey"}, body)
        signed = ".".join(encode(json.dumps(part).encode()) for part in parts)
        (tmp_path / "signed").write_text(signed)
        sign = f"pkeyutl -sign -rawin -in signed -keyform DER -inkey {issuer[0]}.der"
        return f"{signed}.{encode(openssl(tmp_path, sign))}"

    (system, _), (operator, _), (account, _), (user, seed) = map(make_key, "AOAU")
    unlimited = {"subs": -1, "data": -1, "payload": -1}
    limits = {**unlimited, "conn": -1, "disk_storage": -1, "mem_storage": -1, "wildcards": True}
    accounts = {
        system: token(operator, system, type="account"),
        account: token(operator, account, type="account", limits=limits),
    }
    (tmp_path / "operator.jwt").write_text(token(operator, operator, type="operator"))
    port = broker(
        f"operator: operator.jwt\nsystem_account: {system}\nresolver: MEMORY\n"
        f"resolver_preload: {json.dumps(accounts)}\n"
    )
    sections = {"NATS USER JWT": token(account, user, type="user", **unlimited)}
    sections["USER NKEY SEED"] = seed
    text = "".join(f"-----BEGIN {k}-----\n{v}\n------END {k}------\n" for k, v in sections.items())
    (tmp_path / "hone.creds").write_text(text.replace("\n", "\r\n"))
    url = f"nats://127.0.0.1:{port}"
    connected(node(url, HONE_FLEET_CREDENTIALS=str(tmp_path / "hone.creds")))
    refused = node(url)
    eventually(lambda: "uthorization" in state(refused)["error"])
    assert "--fleet-credentials" in node(url, HONE_FLEET_CREDENTIALS="none").run("start").stderr
