"""Nothing of the user's is overwritten or deleted."""

import json

import pytest

from biaslearn.errors import InputError
from biaslearn.outputs import BACKUP, manifest_path, publishing, publishing_file


def publish(folder, writer="one", **texts):
    with publishing(folder, writer) as staging:
        for name, text in texts.items():
            (staging / name).write_text(text)


def test_our_own_files_are_replaced_or_removed_in_silence(tmp_path, capsys):
    publish(tmp_path, a="old", b="old", c="old")
    (tmp_path / "c").write_text("edited")
    publish(tmp_path, a="new")
    publish(tmp_path, "another", a="newer")
    assert {p.name: p.read_text() for p in tmp_path.glob("?")} == {"a": "newer", "c": "edited"}
    assert not (tmp_path / BACKUP).exists()
    assert capsys.readouterr().err == ""


def test_a_users_file_with_a_results_name_is_kept_each_time(tmp_path, capsys):
    for number in 1, 2:
        (tmp_path / "report").write_text(f"mine {number}")
        publish(tmp_path, report="ours")
        assert "'report'" in capsys.readouterr().err
    assert (tmp_path / "report").read_text() == "ours"
    assert sorted(p.read_text() for p in tmp_path.glob(f"{BACKUP}/*/*")) == ["mine 1", "mine 2"]


def test_a_link_with_a_results_name_does_not_lead_to_its_target(tmp_path):
    (tmp_path / "mine").write_text("mine")
    (tmp_path / "report").symlink_to(tmp_path / "mine")
    publish(tmp_path, report="ours")
    assert (tmp_path / "mine").read_text() == (tmp_path / BACKUP / "1/report").read_text() == "mine"


def test_a_manifest_cannot_reach_outside_its_folder(tmp_path):
    outside, folder = tmp_path / "outside", tmp_path / "folder"
    publish(outside, file="mine")
    publish(folder, a="old")
    (folder / "link").symlink_to(outside)
    checksum = json.loads(manifest_path(outside, "one").read_text())["files"]["file"]
    for name in str(outside / "file"), "../outside/file", "link/file":
        content = {"format_version": 1, "files": {name: checksum}}
        manifest_path(folder, "one").write_text(json.dumps(content))
        publish(folder, a="new")
        assert (outside / "file").exists()


def test_a_failed_writer_publishes_nothing_and_leaves_no_folder(tmp_path):
    with pytest.raises(RuntimeError), publishing(tmp_path / "out", "one") as staging:
        (staging / "scores.csv").write_text("half")
        raise RuntimeError
    assert list(tmp_path.iterdir()) == []


def test_a_state_folder_that_leads_elsewhere_is_refused(tmp_path):
    (tmp_path / ".biaslearn").symlink_to(tmp_path.parent)
    with pytest.raises(InputError, match="move it away"):
        publish(tmp_path, a="new")


def test_a_named_file_is_written_through_a_link_and_only_the_users_is_backed_up(
    tmp_path, tmp_path_factory, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    (tmp_path / "real.csv").write_text("mine")
    (tmp_path / "link.csv").symlink_to("real.csv")
    for text in "first", "second":
        with publishing_file(tmp_path / "link.csv") as scratch:
            scratch.write_text(text)
    assert (tmp_path / "link.csv").is_symlink()
    found = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert found == {"link.csv": "second", "real.csv": "second", "real.backup-1.csv": "mine"}
