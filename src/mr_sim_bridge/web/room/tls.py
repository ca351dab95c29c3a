"""HTTPS, without which a headset's browser offers no WebXR."""

import contextlib
import datetime
import ipaddress
import os
import socket
import ssl
import time
from pathlib import Path

from mr_sim_core.errors import InputError
from mr_sim_core.outputs import cache_folder, replacing

_DAYS = 365


def context(certificate: Path, key: Path | None = None) -> ssl.SSLContext:
    """From PEM files. Without a ``key`` file, the certificate's holds the key too."""
    made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        made.load_cert_chain(certificate, key, password="")
    except OSError as error:
        files = f"{certificate} and {key}" if key else str(certificate)
        cause = "a PEM certificate and its unencrypted key are needed"
        cause = cause if isinstance(error, ssl.SSLError) else error.strerror or cause
        raise InputError(f"HTTPS cannot use {files}: {cause}.") from None
    return made


def self_signed(host: str) -> Path:
    """A certificate and key, kept in the user's cache so that a browser is asked only once."""
    file = cache_folder() / f"room-{host.replace(':', '_')}.pem"
    try:
        if not file.exists() or time.time() - file.stat().st_mtime > (_DAYS - 30) * 86400:
            with replacing(file) as stream:
                os.fchmod(stream.fileno(), 0o600)
                stream.buffer.write(_issue({host, "localhost", "127.0.0.1", socket.gethostname()}))
    except (OSError, InputError) as error:
        raise InputError(f"The certificate cannot be kept: {error} Give --certificate.") from None
    return file


def _issue(hosts: set[str]) -> bytes:
    from cryptography import x509
    from cryptography.hazmat.primitives import hashes, serialization
    from cryptography.hazmat.primitives.asymmetric import ec

    names: list[x509.GeneralName] = []
    for host in sorted(hosts):
        try:
            names.append(x509.IPAddress(ipaddress.ip_address(host)))
        except ValueError:
            with contextlib.suppress(ValueError):
                names.append(x509.DNSName(host))
    key, today = (
        ec.generate_private_key(ec.SECP256R1()),
        datetime.datetime.now(datetime.timezone.utc),
    )
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "mr_sim room")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(today - datetime.timedelta(days=1))
        .not_valid_after(today + datetime.timedelta(days=_DAYS))
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return certificate.public_bytes(pem) + key.private_bytes(
        pem, form, serialization.NoEncryption()
    )
