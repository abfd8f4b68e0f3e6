"""TLS and bearer tokens, for a server's listeners and for the hop to the index servers."""

import hashlib
import hmac
import os
import ssl
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import grpc

from gqbe.errors import InvalidRequestError
from gqbe.remote.tokens import parse_tokens
from gqbe_common.rpc.address import Address


def read_tokens(file: Path | None, variable: str) -> list[str]:
    """The tokens in a file, one a line, or else in an environment variable."""
    if file is None and variable not in os.environ:
        return []
    text = _read(file).decode("utf-8-sig", "replace") if file else os.environ[variable]
    tokens = parse_tokens(text, str(file or variable))
    if not tokens:  # An empty secret must not switch authentication off.
        raise InvalidRequestError(f"{file or variable} must hold a token.")
    return tokens


class ServerSecurity:
    """What a server demands of its callers. By default nothing, which is allowed on loopback only."""

    def __init__(
        self,
        *,
        certificate: Path | None = None,
        key: Path | None = None,
        client_ca: Path | None = None,
        tokens: Sequence[str] = (),
        insecure: bool = False,
    ) -> None:
        if bool(certificate) != bool(key) or (client_ca and not certificate):
            raise InvalidRequestError("TLS needs both --tls-cert and --tls-key.")
        self._certificate, self._key, self._client_ca = certificate, key, client_ca
        self._insecure = insecure
        self._tls: _ServerTls | None = None
        self.set_tokens(tokens)
        self.load_certificates()

    def set_tokens(self, tokens: Sequence[str]) -> None:
        self._digests = [_digest(token) for token in tokens]

    def load_certificates(self) -> None:
        """Read the files, for all later connections. If they are unfit, nothing changes."""
        if self._certificate and self._key:
            self._tls = _server_tls(self._certificate, self._key, self._client_ca)

    @property
    def needs_token(self) -> bool:
        return bool(self._digests)

    def accepts(self, authorization_header: str | None) -> bool:
        if not self._digests:
            return True
        scheme, _, token = (authorization_header or "").partition(" ")
        # Digests have one length, so the time taken tells nothing about a token, not even its length.
        given = _digest(token.strip())
        matches = sum(hmac.compare_digest(given, digest) for digest in self._digests)
        return scheme.lower() == "bearer" and matches > 0

    def check_exposure(self, address: Address) -> None:
        protected = self._certificate and (self._digests or self._client_ca)
        if not (address.is_loopback or protected or self._insecure):
            raise InvalidRequestError(
                f"Other hosts could reach {address}, so it needs TLS (--tls-cert, --tls-key) and "
                "authentication (--token-file or --client-ca). On a network that you trust, add --insecure."
            )

    def ssl_context(self) -> ssl.SSLContext | None:
        """For an HTTP port. Each handshake moves on to the certificates that were loaded last."""

        def use_latest(connection: Any, *_: object) -> None:
            connection.context = self._latest_tls().context

        if not self._tls:
            return None
        self._tls.context.sni_callback = use_latest
        return self._tls.context

    def grpc_credentials(self) -> grpc.ServerCredentials | None:
        if not self._tls:
            return None
        in_use = self._tls.for_grpc

        def fetch_if_changed() -> Any:
            nonlocal in_use
            before, in_use = in_use, self._latest_tls().for_grpc
            return None if in_use is before else in_use

        return grpc.dynamic_ssl_server_credentials(in_use, fetch_if_changed, bool(self._client_ca))

    def _latest_tls(self) -> "_ServerTls":
        assert self._tls
        return self._tls


class _ServerTls(NamedTuple):
    context: ssl.SSLContext
    for_grpc: grpc.ServerCertificateConfiguration


def _server_tls(certificate: Path, key: Path, client_ca: Path | None) -> _ServerTls:
    # This also checks the files for gRPC, which would report a bad one as a port that is taken.
    context = _load_tls(ssl.PROTOCOL_TLS_SERVER, certificate, key, client_ca)
    context.verify_mode = ssl.CERT_REQUIRED if client_ca else ssl.CERT_NONE
    context.options |= ssl.OP_NO_TICKET  # A resumed session would outlive the trust in its authority.
    context.num_tickets = 0
    identity, authority = (_read(key), _read(certificate)), _read(client_ca) if client_ca else None
    return _ServerTls(context, grpc.ssl_server_certificate_configuration([identity], authority))


class ClientSecurity:
    """What a query server shows to the index servers, and which of them it trusts."""

    def __init__(
        self,
        *,
        ca: Path | None = None,
        certificate: Path | None = None,
        key: Path | None = None,
        server_name: str | None = None,
        tokens: Sequence[str] = (),
        insecure: bool = False,
    ) -> None:
        if bool(certificate) != bool(key) or (certificate and not ca):
            raise InvalidRequestError("A client certificate needs --index-cert, --index-key and --index-ca.")
        self.server_name = server_name
        self.tls_files: list[bytes | None] = []
        """The authority, the key and the certificate as last read, if TLS is used."""
        self._ca, self._certificate, self._key = ca, certificate, key
        self._insecure = insecure
        self.set_tokens(tokens)
        self.load_certificates()

    def set_tokens(self, tokens: Sequence[str]) -> None:
        self.metadata = tuple(("authorization", f"Bearer {token}") for token in tokens[:1])

    def load_certificates(self) -> None:
        """Read the files, for all later connections. If they are unfit, nothing changes."""
        if self._ca:
            _load_tls(ssl.PROTOCOL_TLS_CLIENT, self._certificate, self._key, self._ca)
            self.tls_files = [
                _read(file) if file else None for file in (self._ca, self._key, self._certificate)
            ]

    def check_exposure(self, address: Address) -> None:
        if self.metadata and not (self.tls_files or address.is_loopback or self._insecure):
            raise InvalidRequestError(
                f"The token would travel to {address} in clear text. Use TLS (--index-ca), or add --insecure."
            )


def _load_tls(protocol: int, certificate: Path | None, key: Path | None, ca: Path | None) -> ssl.SSLContext:
    context = ssl.SSLContext(protocol)
    try:
        if certificate:
            context.load_cert_chain(certificate, key, password="")
        if ca:
            context.load_verify_locations(ca)
    except OSError as error:
        files = ", ".join(str(file) for file in (certificate, key, ca) if file)
        raise InvalidRequestError(
            f"Cannot set up TLS from {files}: {error.strerror}. "
            "Give PEM files, with an unencrypted key that belongs to the certificate."
        ) from None
    return context


def _read(file: Path) -> bytes:
    try:
        return file.read_bytes()
    except OSError as error:
        raise InvalidRequestError(f"Cannot read {file}: {error.strerror}.") from None


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="backslashreplace")).digest()
