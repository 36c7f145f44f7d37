"""Prints the first progress that a program shows on a terminal, and ends it."""

import os
import subprocess
import sys

screen, terminal = os.openpty()
with subprocess.Popen(sys.argv[1:], stderr=terminal) as program:
    os.close(terminal)
    shown = b""
    while not shown.endswith(b")"):
        shown += os.read(screen, 1)
    program.kill()
print(shown.decode())
