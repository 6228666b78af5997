"""python command.py SOCKET WORD...: the agent's command. It imports little, so that it starts at once."""

import json
import socket
import sys

address, *words = sys.argv[1:]
if words[-1:] == ["-"]:
    words[-1] = sys.stdin.read()
with socket.socket(socket.AF_UNIX) as host:
    try:
        host.connect(address)
    except OSError as error:
        sys.exit(f"The host is not running: {error.strerror}")
    host.sendall(json.dumps(words).encode())
    host.shutdown(socket.SHUT_WR)
    reply = host.makefile().read()
if not reply:
    sys.exit("The host gave no answer.")
answer = json.loads(reply)
if answer["text"]:
    print(answer["text"], flush=True)
if answer["note"]:
    print(answer["note"], file=sys.stderr)
sys.exit(answer["status"])
