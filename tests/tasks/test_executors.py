import multiprocessing
import os
import socket
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import jax
import pytest

import playfit
from playfit import InputError, NotApplicable, NotConverged
from playfit.tasks import Work, cluster, versions

SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture(scope="module")
def pool():
    with ProcessPoolExecutor(1, mp_context=SPAWN) as executor:
        yield {"executor": executor}


@pytest.fixture(scope="module")
def dask():
    distributed = pytest.importorskip("distributed")
    quiet = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(
        host="127.0.0.1", n_workers=2, threads_per_worker=1, dashboard_address=None, scheduler_kwargs=quiet
    ) as running:
        yield {"cluster": running.scheduler_address}


@pytest.fixture(params=["pool", "dask"])
def elsewhere(request):
    return Work(**request.getfixturevalue(request.param))


@pytest.mark.slow
def test_one_seed_gives_one_result_wherever_it_runs(own_files, pool, dask):
    model = playfit.load_model(f"{own_files / 'drift.py'}:Drift")
    (own_files / "drift.py").unlink()

    def table(**work):
        design = {"groups": 8, "replications": 3, "heterogeneity": "none", "protocol": {"rounds": 6}}
        return playfit.recover("matching-pennies", model, seed=3, **design, **work).to_frame()

    alone = table(workers=1)
    assert alone["bias_error"].gt(0).all()
    for work in ({"workers": 2}, pool, dask):
        assert table(**work).equals(alone), work


@pytest.mark.slow
def test_a_dask_client_serves_as_the_executor_and_stays_open(dask):
    with pytest.importorskip("distributed").Client(dask["cluster"], set_as_default=False) as client:
        for _ in range(2):
            assert Work(executor=client).run(pow, [(3, 2), (2, 5), (3, 2)], "") == [9, 32, 9]
        with pytest.raises(ZeroDivisionError):
            Work(executor=client).run(divmod, [(1, 0)], "")
    with pytest.raises(InputError, match="or a Dask Client"):
        Work(executor=4)


def traces(model):
    """The model's result from a compiled function that the worker keeps, and how often that has compiled."""
    compiled = vars(playfit).setdefault("_compiled_by_tests", {})
    function = compiled.setdefault(type(model).__module__, jax.jit(lambda each: each.lam + 1))
    return float(function(model)), function._cache_size()


@pytest.mark.slow
def test_models_of_modules_and_notebooks_arrive_whole_and_compile_once(own_files, elsewhere):
    exec("import drift\nclass Cell(drift.Drift):\n    pass", notebook := {"__name__": "__main__"})
    for kind in (sys.modules["drift"].Drift, notebook["Cell"]):
        found = elsewhere.run(traces, [(kind(lam=lam),) for lam in range(6)], "")
        assert found == [(lam + 1, 1) for lam in range(6)]
    faulty = sys.modules["drift"].Faulty()
    assert elsewhere.run(lambda model: model.declared(), [(faulty,)], "") == [faulty.declared()]


@pytest.mark.slow
def test_a_fault_in_a_users_file_comes_back_with_its_line(own_files, pool):
    model = playfit.load_model(f"{own_files / 'drift.py'}:Faulty(bare=1)")
    with pytest.raises(InputError, match=r"drift\.py, line \d+: AttributeError"):
        playfit.power("market-entry", model, versus={"k": 5}, **pool)


def fail(kind):
    raise kind("the reason")


@pytest.mark.parametrize("kind", [InputError, NotApplicable, NotConverged])
@pytest.mark.slow
def test_errors_come_back_as_themselves(elsewhere, kind):
    with pytest.raises(kind, match=r"^the reason") as caught:
        elsewhere.run(fail, [(kind,)] * 3, "")
    assert caught.type is kind


@pytest.mark.slow
def test_workers_with_another_version_are_refused(elsewhere, monkeypatch):
    monkeypatch.setitem(versions.VERSIONS, "playfit", "0.0.1")
    with pytest.raises(InputError, match=r"other software.*playfit .* against 0\.0\.1"):
        elsewhere.run(abs, [(1,)], "")


@pytest.mark.slow
def test_what_cannot_travel_is_refused(own_files, elsewhere):
    def late():
        import drift_helper

        return drift_helper.RATE

    with pytest.raises(InputError, match="Move the import to the top"):
        elsewhere.run(late, [()], "")
    with pytest.raises(InputError, match="cannot be sent"):
        elsewhere.run(id, [(threading.Lock(),)], "")


def die_once(number, mark):
    if number == 2 and not mark.exists():
        mark.touch()
        os._exit(1)
    return number**2


@pytest.mark.slow
def test_a_cluster_outlives_a_worker(dask, tmp_path):
    assert Work(**dask).run(die_once, [(each, tmp_path / "died") for each in range(5)], "") == [0, 1, 4, 9, 16]
    assert (tmp_path / "died").exists()


@pytest.mark.slow
def test_a_pool_that_loses_a_process_resumes_on_threads(tmp_path, capsys):
    tasks = [(each, tmp_path / "died") for each in range(4)]
    with ProcessPoolExecutor(1, mp_context=SPAWN) as doomed, pytest.raises(InputError, match="workers were lost"):
        Work(executor=doomed, checkpoints=tmp_path).run(die_once, tasks, "")
    with ThreadPoolExecutor(2) as executor:
        assert Work(executor=executor, checkpoints=tmp_path).run(die_once, tasks, "") == [0, 1, 4, 9]
    assert "Reusing 2 of 4" in capsys.readouterr().err


@pytest.mark.skipif(sys.platform == "win32", reason="nothing forks on Windows")
def test_a_pool_that_forks_is_refused():
    forking = ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork"))
    with forking, pytest.raises(InputError, match="spawn"):
        Work(executor=forking).run(abs, [(1,)], "")


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1:99999", "ftp://127.0.0.1:0"])
def test_a_malformed_address_is_refused(address):
    with pytest.raises(InputError, match="tcp://HOST:PORT"):
        Work(cluster=address).run(abs, [(1,)], "")


@pytest.mark.slow
def test_an_unreachable_scheduler_and_a_missing_extra_are_explained(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        work = Work(cluster=f"127.0.0.1:{unserved.getsockname()[1]}")
        with pytest.raises(InputError, match="cannot reach a scheduler"):
            work.run(abs, [(1,)], "")
        monkeypatch.setitem(sys.modules, "distributed", None)
        with pytest.raises(InputError, match=r"\[cluster\]"):
            work.run(abs, [(1,)], "")
