"""Ctrl-C ends a long call, and the next call works."""

import signal
import subprocess
import sys

import pytest

#: Each would take many seconds, or minutes.
CALLS = {
    "wide fit": "lscover.certify(np.broadcast_to(X[:, :1], (200_000, 3000)), X[:, 0])",
    "kernel p-values": "lscover.KernelSet(X, 3.0).p_value(X)",
    "least-squares set": "lscover.LeastSquaresSet(X[:, 1:], X[:, 0]).contains(X[:, 1:], X[:, 0])",
}
PROGRAM = """
import os, signal, threading, time
import numpy as np, lscover
X = np.random.default_rng(0).normal(size=(200_000, 8))
threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    {}
except KeyboardInterrupt:
    print(lscover.certify(X[:, 1:], X[:, 0]).observations)
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs POSIX signals")
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_an_interrupt_ends_a_long_call(call):
    command = [sys.executable, "-c", PROGRAM.format(call)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=30, check=True)
    assert (ended.stdout, ended.stderr) == ("200000\n", "")
