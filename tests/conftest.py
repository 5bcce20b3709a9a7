import os

from playfit.cli.process import QUICK_COMPILING

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tests already fill the cores
os.environ.setdefault("XLA_FLAGS", f"--xla_cpu_use_fusion_emitters=false {QUICK_COMPILING}")

import jax
import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def caches(tmp_path_factory, worker_id):
    """One cache of compiled code for all the workers and the commands that they start, away from the user's own."""
    own = tmp_path_factory.getbasetemp()
    folder = os.environ.get("JAX_COMPILATION_CACHE_DIR") or str(
        (own if worker_id == "master" else own.parent) / "compiled"
    )
    jax.config.update("jax_compilation_cache_dir", folder)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_COMPILATION_CACHE_DIR", folder)
        patch.setenv("PLAYFIT_CHECKPOINTS", str(own / "checkpoints"))
        yield
