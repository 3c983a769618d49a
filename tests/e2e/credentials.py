"""Certificates and tokens for a daemon on loopback."""

import secrets
import subprocess


def certify(folder, name, authority=None, *extensions):
    options = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc", "-days", "2"]
    options += ["-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem"]
    if authority:
        options += ["-CA", f"{authority}.pem", "-CAkey", f"{authority}.key"]
        extensions += ("basicConstraints=CA:FALSE",)
    for extension in extensions:
        options += ["-addext", extension]
    subprocess.run(
        ["openssl", "req", "-x509", *options], cwd=folder, capture_output=True, check=True
    )


def make_credentials(folder):
    """`ca` vouches for server, alice and bob; `other-ca` for stranger, who is also called alice."""
    for authority in ("ca", "other-ca"):
        certify(folder, authority)
    certify(folder, "server", "ca", "subjectAltName=IP:127.0.0.1")
    certify(folder, "alice", "ca")
    certify(folder, "bob", "ca")
    certify(folder, "stranger", "other-ca", "subjectAltName=DNS:alice")
    for role in ("query", "admin", "unknown"):
        (folder / f"{role}.token").write_text(secrets.token_hex(32) + "\n")
    return folder


def tcp_settings(keys):
    return {
        "HONE_LISTEN": "127.0.0.1:0",
        "HONE_TLS_CERT": str(keys / "server.pem"),
        "HONE_TLS_KEY": str(keys / "server.key"),
        "HONE_TLS_CLIENT_CA": str(keys / "ca.pem"),
        "HONE_ADMIN_NAMES": "alice,carol",
        "HONE_QUERY_TOKEN_FILE": str(keys / "query.token"),
        "HONE_ADMIN_TOKEN_FILE": str(keys / "admin.token"),
    }
