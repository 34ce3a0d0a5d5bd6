"""Drive a Dunlin peer from Python, through `peer stdio`.

Each player has a counter, which it raises once a second, and prints the others'.

    python3 counter.py ws://localhost:3536/den --name ada

The arguments go to `peer stdio`, which must be on the PATH. Ctrl-C leaves.
"""

import asyncio
import contextlib
import json
import sys


async def raise_counter(peer: asyncio.StreamWriter, entity: int) -> None:
    count = 0
    while True:
        await asyncio.sleep(1)
        count += 1
        send(peer, op="set", entity=entity, components={"count": count})


def send(peer: asyncio.StreamWriter, **request: object) -> None:
    peer.write(json.dumps(request).encode() + b"\n")


async def main() -> int:
    pipe = asyncio.subprocess.PIPE
    peer = await asyncio.create_subprocess_exec(
        "peer", "stdio", *sys.argv[1:], stdin=pipe, stdout=pipe, limit=1 << 24
    )
    assert peer.stdin and peer.stdout
    counting: asyncio.Task[None] | None = None
    try:
        async for line in peer.stdout:
            match json.loads(line):
                case {"event": "ready", "domain": domain}:
                    print(f"I am domain {domain}", flush=True)
                    send(peer.stdin, op="spawn", req="mine", components={"count": 0})
                case {"req": "mine", "ok": True, "entity": entity}:
                    counting = asyncio.create_task(raise_counter(peer.stdin, entity))
                case {"event": "spawned" | "changed", "entity": entity, "components": {"count": count}}:
                    print(f"entity {entity} has counted to {count!r}", flush=True)
                case {"event": "joined" | "left" as what, "domain": domain}:
                    print(f"domain {domain} {what}", flush=True)
                case {"ok": False, "message": message}:
                    print(message, file=sys.stderr)
    finally:
        if counting:
            counting.cancel()
        peer.stdin.close()  # the end of input is a polite leave
        await peer.communicate()
    return await peer.wait()


if __name__ == "__main__":
    with contextlib.suppress(KeyboardInterrupt):
        sys.exit(asyncio.run(main()))
