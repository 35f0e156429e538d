"""web.py ANSWER PORT...: answers HTTP on each port. ANSWER may hold {port}, and the {client} address.

One process, with a long backlog. A server that forks for each request falls behind when the machine is busy, and what it
then drops or answers late cannot be told from what the cloud lost.
"""

import asyncio
import contextlib
import sys
from pathlib import Path


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(ConnectionError):
        await reader.readline()
        body = sys.argv[1].format(port=writer.get_extra_info("sockname")[1], client=writer.get_extra_info("peername")[0])
        writer.write(f"HTTP/1.0 200 OK\n\n{body}\n".encode())
        await writer.drain()


async def serve(ports: list[int]) -> None:
    for port in ports:
        await asyncio.start_server(answer, "0.0.0.0", port, backlog=1024)
    await asyncio.Event().wait()


# Connections by two VIPs can arrive from one address and port, with unrelated timestamps. While the first is in
# TIME_WAIT, Linux refuses the second's SYN as old.
Path("/proc/sys/net/ipv4/tcp_max_tw_buckets").write_text("0")
asyncio.run(serve([int(port) for port in sys.argv[2:]]))
