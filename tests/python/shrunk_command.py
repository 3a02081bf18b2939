"""Runs `brickyard` with these arguments, but for a few pixels, samples and frames. A server ends once it has started."""

import os
import subprocess
import sys

LEAST = {"--size": "96x72", "--samples": "1", "--frames": "2"}
DRAWS = {"render": ["--size"], "pick": ["--size"], "film": ["--size", "--frames"], "bench": ["--size", "--frames"]}

arguments = sys.argv[1:]
for option in DRAWS.get(arguments[0], []) + ["--samples"] * ("presentation" in arguments):
    if option in arguments:
        del arguments[arguments.index(option) : arguments.index(option) + 2]
    arguments += [option, LEAST[option]]
if arguments[0] == "render" and "-o" not in arguments:
    arguments += ["-o", "gallery.png"]
command = [sys.executable, "-m", "brickyard", *arguments]
if arguments[0] != "serve":
    os.execv(sys.executable, command)
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    url = server.stdout.readline()
    server.kill()
sys.exit(not url.startswith("http://127.0.0.1:"))
