"""`pnpf train`, `pnpf inspect` and `pnpf rollout`."""

import base64
import dataclasses
import io
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from matplotlib.image import imread
from scipy.spatial.transform import Rotation
from support.recorded import DATA, POSE, motion, table, write

from pnpf_ros import load, read_demonstrations, rollout
from pnpf_ros.arm.settings import ArmSettings, LimitSettings
from pnpf_ros.cli.main import main
from pnpf_ros.core.assets import asset
from pnpf_ros.runtime.settings import SceneSettings
from pnpf_ros.viz.report.findings import examine

KNOTTING = asset("models", "knotting.npz")


@pytest.fixture
def pnpf(tmp_path, monkeypatch, capsys):
    """Runs a command in an empty folder, checks its exit code, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words, code=0):
        result, printed = main(list(map(str, words))), "".join(capsys.readouterr())
        assert result == code, printed
        return printed

    return run


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_flipping_orientations_teach_the_motion_that_clean_ones_do(pnpf):
    pytest.importorskip("torch")
    rng = np.random.default_rng(0)
    for form in ("clean", "signs", "vectors"):
        Path(form).mkdir()
    for i, shift in enumerate((-0.01, 0.01)):
        times, poses, _ = motion(shift=shift)
        vectors = Rotation.from_quat(poses[:, 3:]).as_rotvec()
        assert abs(np.diff(vectors, axis=0)).max() > 4  # it flips at half a turn
        signs = poses[:, 3:] * rng.choice([-1, 1], (len(times), 1))
        write(Path(f"clean/{i}.csv"), table(["t", *POSE], times, poses))
        write(Path(f"signs/{i}.csv"), table(["t", *POSE], times, poses[:, :3], signs))
        write(
            Path(f"vectors/{i}.csv"),
            table(["t", *"xyz", "rx", "ry", "rz"], times, poses[:, :3], vectors),
        )
    paths = {}
    for form in ("clean", "signs", "vectors"):
        printed = pnpf("train", form, "-o", f"{form}/model.npz")
        assert "%|" in printed and "from 2 pose demonstrations" in printed
        paths[form] = rollout(load(f"{form}/model.npz"), motion()[1][0])
    for path in paths.values():
        turns = Rotation.from_quat(path.states[:, 3:])
        assert path.done and (turns[1:] * turns[:-1].inv()).magnitude().sum() < 0.45  # shown: 0.4
        count = min(len(path.times), len(paths["clean"].times))
        clean = paths["clean"].states[:count]
        assert abs(path.states[:count, :3] - clean[:, :3]).max() < 0.002
        assert (turns[:count] * Rotation.from_quat(clean[:, 3:]).inv()).magnitude().max() < 0.01
    assert len(read_demonstrations("clean")) == 2  # the model beside them is passed over


def test_a_motionless_recording_is_refused_by_name(pnpf):
    pytest.importorskip("torch")
    times, poses, _ = motion()
    write(Path("idle.csv"), table(["t", *POSE], times, poses[:1].repeat(len(times), axis=0)))
    assert "idle.csv" in pnpf("train", "idle.csv", "-o", "m.npz", code=1)
    assert not Path("m.npz").exists()


@pytest.mark.skipif(not DATA.is_dir(), reason="the public recordings are not here")
@pytest.mark.parametrize("space", ["pose", "joint"])
def test_the_public_log_of_a_standing_ur_is_refused_as_motionless(pnpf, space):
    pytest.importorskip("torch")
    printed = pnpf("train", DATA / "ur_record_csv", "--space", space, "-o", "m.npz", code=1)
    assert "robot_data.csv" in printed and "motionless" in printed


def test_no_verb_writes_over_a_recording_or_a_file_of_another_kind(pnpf):
    times, poses, _ = motion()
    write(Path("demo.csv"), table(["t", *POSE], times, poses))
    np.savez("demo.npz", header=POSE, poses=poses)
    shutil.copy(KNOTTING, "model.npz")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    for output in ("demo.csv", "demo.npz", "."):
        assert "stays" in pnpf("train", "demo.csv", "-o", output, code=1)
    for verb in ("inspect", "rollout"):
        for output in ("demo.csv", "model.npz"):
            assert "stays" in pnpf(verb, "model.npz", "-o", output, code=1)
    assert "no folder" in pnpf("train", "demo.csv", "-o", "absent/m.npz", code=1)
    assert "trained model" in pnpf("train", "model.npz", "-o", "model.npz", code=1)
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize("task", ["knotting", "pouring"])
def test_an_exported_path_reads_back(pnpf, task):
    model = load(asset("models", f"{task}.npz"))
    for speed in (1, 2):  # the second replaces the first
        pnpf("rollout", asset("models", f"{task}.npz"), "--speed", speed)
    (demo,) = read_demonstrations(f"{task}_path.csv")
    assert (demo.space, demo.joint_names) == (model.space, model.joint_names)
    path = rollout(model, model.start, speed=2)
    np.testing.assert_allclose(demo.times, path.times, atol=1e-8)
    np.testing.assert_allclose(demo.states, path.states, atol=1e-8)


def test_a_blocked_or_badly_started_rollout_writes_nothing(pnpf):
    goal = [f"{x:.4f}" for x in load(KNOTTING).goal[:3]]
    assert "no path was written" in pnpf("rollout", KNOTTING, "--sphere", *goal, 0.02, code=1)
    assert "7" in pnpf("rollout", KNOTTING, "--start", 0, 0, code=1)
    assert not list(Path().iterdir())


def test_the_report_is_self_contained_and_names_stay_text(pnpf):
    names = tuple(rf"<script>$\nope{{$ {i}" for i in range(6))
    model = dataclasses.replace(load(asset("models", "pouring.npz")), joint_names=names)
    model.save("<b>.npz")
    assert "Rollouts        ok" in pnpf("inspect", "<b>.npz")
    page = Page("<b>.html")
    assert not page.tags & {"script", "b", "link", "iframe"}
    assert names[0] in page.text and "<b>.npz" in page.text
    assert len(page.addresses) == 4
    for address in page.addresses:
        picture = base64.b64decode(address.removeprefix("data:image/png;base64,"), validate=True)
        assert imread(io.BytesIO(picture))[..., :3].std() > 0.05


def test_reach_and_limits_are_judged_for_the_chosen_arm():
    def checks(arm="ur10", frame=(0.0,) * 7, **limits):
        settings = (
            ArmSettings(ur_type=arm),
            SceneSettings(task_frame=frame),
            LimitSettings(**limits),
        )
        return {
            c.name.partition(",")[0]: f"{c.verdict}: {c.text}"
            for c in examine(load(KNOTTING), *settings).checks
        }

    assert all(text.startswith("ok") for text in checks().values())
    assert "out of the ur3's reach" in checks("ur3", (-0.8, 0, 0, 0, 0, 0, 1))["Reach"]
    assert "leaves the workspace" in checks(workspace=(-2, -2, 0.05, 2, 2, 2))["Reach"]
    assert "held to max_tool_speed" in checks(max_tool_speed=0.05)["Speed limits"]
