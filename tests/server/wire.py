"""A client of PostgreSQL's protocol that sends whatever it is told to."""

import base64
import hashlib
import hmac
import socket
from struct import pack, unpack

from serving import PATIENCE_SECONDS

VERSION = 3 << 16
CANCEL, SSL, GSS = 80877102, 80877103, 80877104


def message(kind, body=b""):
    return kind + pack("!i", len(body) + 4) + body


def strings(*texts):
    return b"".join((text if isinstance(text, bytes) else text.encode()) + b"\0" for text in texts)


def counted(value):
    return pack("!i", -1) if value is None else pack("!i", len(value)) + value


def listed(code, items):
    return pack(f"!h{len(items)}{code}", len(items), *items)


def startup(user="admin", version=VERSION, **settings):
    pairs = [text for pair in {"user": user, **settings}.items() for text in pair]
    return message(b"", pack("!i", version) + strings(*pairs, ""))


def query(sql):
    return message(b"Q", strings(sql))


def parse(sql, name="", types=()):
    return message(b"P", strings(name, sql) + listed("i", types))


def bind(*values, statement="", portal="", formats=(), results=()):
    return message(b"B", strings(portal, statement) + listed("h", formats) + pack("!h", len(values))
                   + b"".join(map(counted, values)) + listed("h", results))


def describe(kind, name=""):
    return message(b"D", kind + strings(name))


def execute(portal="", rows=0):
    return message(b"E", strings(portal) + pack("!i", rows))


def unnamed(sql):
    return parse(sql) + bind() + execute()


SYNC, FLUSH, COPY_DONE = message(b"S"), message(b"H"), message(b"c")


def fields(body):
    """Of an error or a notice."""
    return {chr(field[0]): field[1:].decode() for field in body.split(b"\0") if field}


def values(body):
    result, at = [], 2
    while at < len(body):
        length, = unpack("!i", body[at:at + 4])
        result.append(None if length < 0 else body[at + 4:at + 4 + length])
        at += 4 + max(length, 0)
    return result


def summary(kind, body):
    """A message in a few characters: its type, and what matters most in it."""
    if kind == "E":
        return ("FATAL " if fields(body)["S"] == "FATAL" else "E ") + fields(body)["C"]
    if kind == "D":
        return "D " + ",".join("NULL" if value is None else value.decode("latin-1") for value in values(body))
    return f"{kind} {body.rstrip(bytes(1)).decode()}" if kind in "CZd" else kind


class Wire:
    def __init__(self, port, receive_buffer=None):
        self.port = port
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE_SECONDS)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.connect(("127.0.0.1", port))
        self.last = {}  # the last body of each type

    def close(self):
        self.socket.close()

    def send(self, *messages):
        self.socket.sendall(b"".join(messages))

    def take(self, count):
        """Fewer only at the end."""
        data = b""
        while len(data) < count and (more := self.socket.recv(count - len(data))):
            data += more
        return data

    def read(self):
        """The summary of the next message, or "closed"."""
        header = self.take(5)
        if len(header) < 5:
            return "closed"
        kind = chr(header[0])
        self.last[kind] = self.take(unpack("!i", header[1:])[0] - 4)
        return summary(kind, self.last[kind])

    def ask(self, *messages, until="Z"):
        """The replies up to one of that type, but for notices and settings."""
        self.send(*messages)
        replies = [self.read()]
        while replies[-1] != "closed" and replies[-1][0] != until:
            replies.append(self.read())
        return [reply for reply in replies if reply not in ("N", "S")]

    def run(self, sql):
        return [reply for reply in self.ask(query(sql)) if reply != "T"]

    def cancel(self, key=None):
        other = Wire(self.port)
        other.ask(message(b"", pack("!i", CANCEL) + (key or self.last["K"])))
        other.close()

    def challenge(self, user, header=b"n,,"):
        """Begins SCRAM, and gives the server's first message."""
        self.ask(startup(user), until="R")
        self.ask(message(b"p", strings("SCRAM-SHA-256") + counted(header + b"n=,r=nonce")), until="R")
        return self.last["R"][4:]

    def prove(self, challenge, password, nonce=None):
        """Ends it. Gives the replies, once the server's own proof has been checked."""
        given = dict(part.split(b"=", 1) for part in challenge.split(b","))
        salt = base64.b64decode(given[b"s"])
        salted = hashlib.pbkdf2_hmac("sha256", password.encode(), salt, int(given[b"i"]))
        client_key = hmac.digest(salted, b"Client Key", "sha256")
        server_key = hmac.digest(salted, b"Server Key", "sha256")
        final = b"c=biws,r=" + (nonce or given[b"r"])
        transcript = b",".join((b"n=,r=nonce", challenge, final))
        signature = hmac.digest(hashlib.sha256(client_key).digest(), transcript, "sha256")
        proof = bytes(a ^ b for a, b in zip(client_key, signature))
        replies = self.ask(message(b"p", final + b",p=" + base64.b64encode(proof)), until="R")
        if replies != ["R"]:
            return replies
        assert self.last["R"][4:] == b"v=" + base64.b64encode(hmac.digest(server_key, transcript, "sha256"))
        return self.ask()
