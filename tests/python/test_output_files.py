"""What happens to a file that a command replaces."""

import os
import shutil
import stat
import struct
import subprocess
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[1] / "fixtures" / "golden-v1" / "fm-f32.efm"
requires_root = pytest.mark.skipif(os.geteuid() != 0, reason="assigns files to other users")


def convert_to(path, check=True):
    command = ["edgefm", "convert", SOURCE, "--precision", "f16", "-o", path]
    return subprocess.run(command, check=check, capture_output=True, text=True)


@requires_root
@pytest.mark.parametrize("mode", [0o600, 0o640, 0o664])
def test_owner_group_and_mode_are_kept(tmp_path, mode):
    output = tmp_path / "model.efm"
    output.write_text("old")
    os.chown(output, 4321, 8765)
    output.chmod(mode)
    convert_to(output)
    status = output.stat()
    assert (status.st_uid, status.st_gid, stat.S_IMODE(status.st_mode)) == (4321, 8765, mode)
    assert output.read_bytes()[4:8] == b"EFM0"


def test_access_control_list_is_kept(tmp_path):
    output = tmp_path / "model.efm"
    output.write_text("old")
    # Tag, permissions and id: the owner, user 4321, the group, the mask and others.
    no_id = 2**32 - 1
    entries = [(1, 6, no_id), (2, 4, 4321), (4, 0, no_id), (16, 4, no_id), (32, 0, no_id)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in entries)
    try:
        os.setxattr(output, "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("the file system has no access control lists")
    convert_to(output)
    assert os.getxattr(output, "system.posix_acl_access") == acl


def test_chain_of_dangling_links_gets_its_target(tmp_path):
    (tmp_path / "releases").mkdir()
    (tmp_path / "current.efm").symlink_to("releases/latest.efm")
    (tmp_path / "releases" / "latest.efm").symlink_to("7.efm")
    convert_to(tmp_path / "current.efm")
    assert (tmp_path / "current.efm").is_symlink()
    assert (tmp_path / "releases" / "latest.efm").is_symlink()
    assert (tmp_path / "releases" / "7.efm").read_bytes()[4:8] == b"EFM0"


@pytest.mark.parametrize("target", ["link.efm", "absent/model.efm"])
def test_link_that_cannot_be_followed_is_rejected(tmp_path, target):
    link = tmp_path / "link.efm"
    link.symlink_to(target)
    assert "link.efm: cannot write" in convert_to(link, check=False).stderr
    assert link.is_symlink()


@pytest.mark.skipif(not shutil.which("strace"), reason="requires strace")
def test_directory_is_synced_after_the_rename(tmp_path):
    trace = ["strace", "-y", "-e", "trace=fsync,/^rename", "-o", tmp_path / "trace"]
    command = ["edgefm", "convert", SOURCE, "-o", tmp_path / "model.efm"]
    if subprocess.run([*trace, "true"], capture_output=True).returncode != 0:
        pytest.skip("tracing is not permitted")
    subprocess.run([*trace, *command], check=True, capture_output=True)
    file_sync, rename, directory_sync = (tmp_path / "trace").read_text().splitlines()[:3]
    assert file_sync.startswith("fsync(")
    assert rename.startswith("rename")
    assert directory_sync.startswith("fsync(")
    assert f"<{tmp_path.resolve()}>" in directory_sync
