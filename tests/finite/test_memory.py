import psutil
import pytest

from spikescape.solvers import memory


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    def lay_out(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    return lay_out


def test_a_job_limit_above_the_task_counts_and_file_cache_is_free(cgroups):
    stat = "anon 100\nactive_file 150\ninactive_file 50"
    files = {"job/memory.max": 1000, "job/task/memory.max": "max"}
    for group in ("job", "job/task"):
        files |= {f"{group}/memory.current": 300, f"{group}/memory.stat": stat}
    cgroups("0::/job/task", files)
    assert memory.available_bytes() == 900


def test_cgroup_version_1_in_a_container_that_sees_only_its_own_group(cgroups):
    files = {
        "memory/memory.limit_in_bytes": 1000,
        "memory/memory.usage_in_bytes": 600,
        "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 100",
    }
    cgroups("5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/", files)
    assert memory.available_bytes() == 500


def test_without_cgroups_it_is_the_free_memory(cgroups):
    assert 1e6 < memory.available_bytes() <= psutil.virtual_memory().total
