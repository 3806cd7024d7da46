"""The `signals` command, which is the TypeScript one."""

import os
import subprocess
import sys

from llm_signals.engine import command_line
from llm_signals.errors import SignalsError

BAD_USAGE = 2


def main() -> int:
    try:
        command = [*command_line(), *sys.argv[1:]]
    except SignalsError as error:
        print(error, file=sys.stderr)
        return BAD_USAGE
    if os.name == "nt":
        return subprocess.call(command)
    os.execv(command[0], command)


if __name__ == "__main__":
    sys.exit(main())
