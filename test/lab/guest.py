"""Runs inside one of the lab's machines, for scenarios that need real connections.

guest.py serve PORT...      echoes TCP and UDP on both address families, until its input ends
guest.py try TRIES FLOW...  prints how many of the tries of each ADDRESS,PORT,PROTOCOL got their answers, one a line
"""

import contextlib
import os
import socket
import struct
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

PATIENCE = 2.5
RESEND = 0.4


def echo_stream(connection: socket.socket) -> None:
    with connection, contextlib.suppress(OSError):
        while data := connection.recv(64):
            connection.sendall(data)


def accept(listener: socket.socket) -> None:
    while True:
        threading.Thread(target=echo_stream, args=(listener.accept()[0],), daemon=True).start()


def echo_datagrams(listener: socket.socket) -> None:
    while True:
        with contextlib.suppress(OSError):
            listener.sendto(*listener.recvfrom(64))


def serve(ports: list[int]) -> None:
    for port in ports:
        stream = socket.create_server(("", port), family=socket.AF_INET6, backlog=512, dualstack_ipv6=True)
        datagrams = socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)
        datagrams.bind(("", port))
        threading.Thread(target=accept, args=(stream,), daemon=True).start()
        threading.Thread(target=echo_datagrams, args=(datagrams,), daemon=True).start()
    print("serving", flush=True)
    sys.stdin.read()


def echo_request(six: bool, token: bytes) -> bytes:
    if six:  # the kernel fills in the checksum
        return struct.pack("!BBH", 128, 0, 0) + token
    total = 0x0800 + sum(struct.unpack("!4H", token))
    return struct.pack("!BBH", 8, 0, 0xFFFF - (total - 1) % 0xFFFF - 1) + token


def exchange(client: socket.socket, message: bytes, token: bytes) -> bool:
    """Sends again as a client would, since a first datagram may be spent on finding a neighbour."""
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        client.send(message)
        with contextlib.suppress(TimeoutError):
            while not client.recv(256).endswith(token):
                pass
            return True
    return False


def attempt(address: str, port: int, protocol: str) -> bool:
    six = ":" in address
    kind, number = {
        "tcp": (socket.SOCK_STREAM, 0),
        "udp": (socket.SOCK_DGRAM, 0),
        "icmp": (socket.SOCK_RAW, socket.IPPROTO_ICMPV6 if six else socket.IPPROTO_ICMP),
    }[protocol]
    with socket.socket(socket.AF_INET6 if six else socket.AF_INET, kind, number) as client:
        try:
            client.settimeout(PATIENCE)
            client.connect((address, port))
            client.settimeout(RESEND)
            # The second exchange shows a connection that opens and then hangs.
            for token in (os.urandom(8), os.urandom(8)):
                if not exchange(client, echo_request(six, token) if protocol == "icmp" else token, token):
                    return False
        except OSError:
            return False
    return True


def try_flows(tries: int, flows: list[str]) -> None:
    with ThreadPoolExecutor(tries * len(flows)) as pool:
        attempts = []
        for flow in flows:
            address, port, protocol = flow.split(",")
            attempts.append([pool.submit(attempt, address, int(port), protocol) for _ in range(tries)])
        for results in attempts:
            print(sum(result.result() for result in results))


if sys.argv[1] == "serve":
    serve([int(port) for port in sys.argv[2:]])
else:
    try_flows(int(sys.argv[2]), sys.argv[3:])
