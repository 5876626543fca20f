"""Removing what a command may have left."""

import os
import subprocess
import sys

from graft.system import files
from tests.support import require


def test_read_only_directories_go_and_no_link_is_followed(tmp_path):
    (outside := tmp_path / "outside").mkdir(mode=0o500)
    (top := tmp_path / "top").mkdir()
    (top / "closed/read-only").mkdir(parents=True)
    (top / "closed/read-only/link").symlink_to(outside)
    for path, mode in (("closed/read-only", 0o500), ("closed", 0), (".", 0o500)):
        (top / path).chmod(mode)
    as_user = [] if os.geteuid() else [require("setpriv"), "--bounding-set=-all", "--inh-caps=-all"]
    program = "import sys; from graft.system import files; files.remove(sys.argv[1])"

    subprocess.run([*as_user, sys.executable, "-c", program, top], check=True)

    assert not top.exists()
    assert outside.stat().st_mode & 0o777 == 0o500


def test_a_link_to_a_directory_goes_alone_and_what_is_absent_is_no_error(tmp_path):
    (tmp_path / "directory").mkdir()
    (tmp_path / "directory/file").touch()
    (tmp_path / "link").symlink_to("directory")
    for path in ("link", "absent", "directory/file/below"):
        files.remove(str(tmp_path / path))
    assert not os.path.lexists(tmp_path / "link")
    assert os.listdir(tmp_path / "directory") == ["file"]
