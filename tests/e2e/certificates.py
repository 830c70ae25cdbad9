"""Makes certificates and password hashes for tests."""
import ctypes

from harness import run

KEY_TYPES = {"ec": ["ec", "-pkeyopt", "ec_paramgen_curve:P-256"], "rsa": ["rsa:2048"]}


def issue(folder, name, issuer=None, *extensions, kind="ec", prefix=()):
    """Writes NAME.crt and NAME.key, which only its owner may read. Without extensions, a CA."""
    signing = ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"] if issuer else []
    extensions = extensions or ["basicConstraints=critical,CA:true", "keyUsage=keyCertSign"]
    result = run(*prefix, "openssl", "req", "-x509", "-config", "/dev/null", "-nodes",
                 "-newkey", *KEY_TYPES[kind],
                 "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt",
                 *signing, *(word for each in extensions for word in ("-addext", each)), cwd=folder)
    assert result.returncode == 0, result.stderr


def issue_server(folder, name, issuer="ca", **options):
    issue(folder, name, issuer, "subjectAltName=IP:127.0.0.1", "extendedKeyUsage=serverAuth",
          **options)


def issue_client(folder, name, issuer="ca", names="DNS:monitor.test", **options):
    issue(folder, name, issuer, f"subjectAltName={names}", "extendedKeyUsage=clientAuth", **options)


def bcrypt(password, cost=4):
    crypt = ctypes.CDLL("libcrypt.so.1").crypt
    crypt.restype = ctypes.c_char_p
    return crypt(password.encode(), f"$2y${cost:02}${'a' * 21}e".encode()).decode()
