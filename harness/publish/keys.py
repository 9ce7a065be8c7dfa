"""Ed25519 keys in PEM files, as `benchvet keygen` and OpenSSL write them."""

import os
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from harness.errors import InputError

_LONGEST_KEY = 16_384


def write_key_pair(private_path: Path) -> Path:
    """Make a key, and return the path of its public half. No file is overwritten."""
    public_path = private_path.with_suffix(".pub")
    if public_path == private_path:
        raise InputError(private_path, "`.pub` names the public half. End this one in `.key`.")
    for path in (private_path, public_path):
        if path.exists():
            raise InputError(path, "exists already, and is left as it is. Choose another name.")
    key = Ed25519PrivateKey.generate()
    private_path.parent.mkdir(parents=True, exist_ok=True)
    with os.fdopen(os.open(private_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as out:
        out.write(key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()))
    public_path.write_bytes(
        key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.SubjectPublicKeyInfo)
    )
    return public_path


def read_signing_key(path: Path) -> Ed25519PrivateKey:
    try:
        key = pem.load_pem_private_key(_start_of(path), password=None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PrivateKey):
        raise InputError(
            path,
            "is not an unencrypted Ed25519 private key in PEM form. "
            "Make one with `benchvet keygen`, and sign with the `.key` file.",
        )
    return key


def read_trusted_key(path: Path) -> Ed25519PublicKey:
    try:
        key = pem.load_pem_public_key(_start_of(path))
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise InputError(
            path, "is not an Ed25519 public key in PEM form. Ask the signer for the `.pub` file."
        )
    return key


def _start_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(_LONGEST_KEY)
