"""In-toto statements in DSSE envelopes, signed with Ed25519.

A page carries its own envelope as its last line, which attests every byte before that line.
"""

import base64
import hashlib
import re
from collections.abc import Mapping
from typing import Any, Literal

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import BaseModel, ConfigDict, Field

PAYLOAD_TYPE = "application/vnd.in-toto+json"

_OPENING = b"<!-- benchvet-attestation "
# Only base64 may stand in the unsigned line, so that it cannot carry anything a browser shows.
_REST_OF_LINE = re.compile(rb"([A-Za-z0-9+/]+={0,2}) -->\n")


class _Wire(BaseModel):
    model_config = ConfigDict(frozen=True, populate_by_name=True)

    def encoded(self) -> bytes:
        return self.model_dump_json(by_alias=True).encode()


class Subject(_Wire):
    name: str
    digest: dict[str, str]


class Statement(_Wire):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(
        default="https://in-toto.io/Statement/v1", alias="_type"
    )
    subject: tuple[Subject, ...]
    predicate_type: Literal["urn:benchvet:audit:v1"] = Field(
        default="urn:benchvet:audit:v1", alias="predicateType"
    )
    predicate: dict[str, Any]

    def covers(self, name: str, content: bytes) -> bool:
        digest = hashlib.sha256(content).hexdigest()
        return any(s.name == name and s.digest.get("sha256") == digest for s in self.subject)


class Signature(_Wire):
    keyid: str = ""
    sig: str


class Envelope(_Wire):
    payload_type: str = Field(alias="payloadType")
    payload: str
    signatures: tuple[Signature, ...] = Field(min_length=1, max_length=16)

    def statement(self) -> Statement:
        """What the envelope says, whoever signed it. Raises ValueError if it is not ours."""
        if self.payload_type != PAYLOAD_TYPE:
            raise ValueError("the envelope holds no in-toto statement")
        return Statement.model_validate_json(_decoded(self.payload))

    def signed_by(self, key: Ed25519PublicKey) -> bool:
        message = pre_authentication(self.payload_type, _decoded(self.payload))
        for signature in self.signatures:
            try:
                key.verify(_decoded(signature.sig), message)
            except (InvalidSignature, ValueError):
                continue
            return True
        return False


def _decoded(text: str) -> bytes:
    """DSSE allows the standard and the URL-safe alphabet, which often goes without padding."""
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)


def key_id(key: Ed25519PublicKey) -> str:
    return hashlib.sha256(key.public_bytes_raw()).hexdigest()


def pre_authentication(payload_type: str, payload: bytes) -> bytes:
    """The bytes that DSSE signs."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)


def attest(
    files: Mapping[str, bytes], predicate: Mapping[str, Any], key: Ed25519PrivateKey
) -> Envelope:
    subjects = tuple(
        Subject(name=name, digest={"sha256": hashlib.sha256(content).hexdigest()})
        for name, content in files.items()
    )
    payload = Statement(subject=subjects, predicate=dict(predicate)).encoded()
    signature = key.sign(pre_authentication(PAYLOAD_TYPE, payload))
    return Envelope(
        payload_type=PAYLOAD_TYPE,
        payload=base64.b64encode(payload).decode(),
        signatures=(
            Signature(keyid=key_id(key.public_key()), sig=base64.b64encode(signature).decode()),
        ),
    )


def enclose(page: bytes, envelope: Envelope) -> bytes:
    return page + _OPENING + base64.b64encode(envelope.encoded()) + b" -->\n"


def enclosed(page: bytes) -> tuple[bytes, Envelope] | None:
    """The attested bytes of a page and its envelope, or None if it is unsigned.

    Raises ValueError if the last line is damaged or anything follows it.
    """
    attested, opening, rest = page.rpartition(_OPENING)
    if not opening:
        return None
    line = _REST_OF_LINE.fullmatch(rest)
    if line is None:
        raise ValueError("the attestation is damaged or is not the last line")
    return attested, Envelope.model_validate_json(base64.b64decode(line[1], validate=True))
