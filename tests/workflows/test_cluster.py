import os
import shutil
import signal
import threading
import time

from distributed import LocalCluster
from helpers import run, save_lesion

COUNT = int(os.environ.get("LESIONSEG_CLUSTER_PHOTOS", "60"))


def contents(out):
    files = (path for path in out.rglob("[!.]*") if path.is_file() and path.suffix != ".sqlite")
    return {path.relative_to(out): path.read_bytes() for path in files}


def test_a_cluster_writes_the_same_folder_though_a_worker_is_killed(photos, tmp_path):
    for n in range(COUNT):
        save_lesion(photos / str(n % 7) / f"{n // 7}.jpg", n, (160, 120))
    shutil.copy(photos / "a.jpg", photos / "copy.jpg")
    (photos / "broken.jpg").write_text("no")
    assert run("predict", photos, "--out", tmp_path / "alone", "--coco") == 1
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with LocalCluster(**options) as cluster:
        victim, out = cluster.workers[0].pid, tmp_path / "shared"

        def kill_midway():
            while len(list(out.glob("masks/*/*"))) < COUNT // 3:
                time.sleep(0.02)
            os.kill(victim, signal.SIGKILL)

        threading.Thread(target=kill_midway, daemon=True).start()
        assert (
            run("predict", photos, "--out", out, "--coco", "--scheduler", cluster.scheduler_address)
            == 1
        )
        assert cluster.workers[0].pid != victim
    assert contents(out) == contents(tmp_path / "alone")
