import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

JOB = Path(__file__).with_name("cluster_job.py")
# Gloo listens on the address of the host's name, so the cluster gets a network of its own.
PRIVATE = ["unshare", "--map-root-user", "--net", "--uts", "sh", "-ec"]
LOOPBACK = "ip link set lo up; hostname localhost"
LAUNCH = 'timeout 240 "$0" "$1" 0 "$2" & timeout 240 "$0" "$1" 1 "$2"; wait $!'


def test_two_processes_give_the_result_of_one(tmp_path):
    if not shutil.which("unshare") or subprocess.run([*PRIVATE, LOOPBACK]).returncode:
        pytest.skip("no private network namespace can be made here")
    environment = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    subprocess.run(
        [*PRIVATE, f"{LOOPBACK}; {LAUNCH}", sys.executable, JOB, tmp_path],
        env=environment | {"JAX_PLATFORMS": "cpu"},
        check=True,
    )
    alone = runpy.run_path(str(JOB))["results"](None)
    assert all(np.any(array) for array in alone)
    for number in (0, 1):
        with np.load(tmp_path / f"{number}.npz") as shared:
            for found, expected in zip(shared.values(), alone, strict=True):
                np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)
