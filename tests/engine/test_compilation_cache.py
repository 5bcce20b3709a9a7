import os
import subprocess
import sys

SCRIPT = """
import jax
import playfit.runtime.xla
from pathlib import Path
import sys
def run():
    jax.clear_caches()
    assert jax.jit(lambda x: x + 1)(1) == 2
run()
[entry] = Path(sys.argv[1]).glob("*lambda*")
whole = entry.stat().st_size
for size in (whole // 2, 0):
    entry.write_bytes(entry.read_bytes()[:size])
    run()
    assert entry.stat().st_size > 0.9 * whole
"""


def test_a_truncated_entry_is_replaced_without_a_warning(tmp_path):
    settings = {"JAX_COMPILATION_CACHE_DIR": str(tmp_path), "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0"}
    command = [sys.executable, "-c", SCRIPT, str(tmp_path)]
    run = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True)
    assert (run.returncode, "Warning" in run.stderr) == (0, False), run.stderr
