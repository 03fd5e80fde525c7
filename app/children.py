"""benchbot as a child process of itself."""

import signal
import subprocess
import sys

# With -P, a package called `app` in the current folder does not stand in for this one.
BENCHBOT = (sys.executable, "-P", "-m", "app.cli.main")


def interrupt(process: subprocess.Popen[bytes], seconds: float) -> None:
    """Returns once it has ended. It is killed if that takes longer than `seconds`."""
    process.send_signal(signal.SIGINT)
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
