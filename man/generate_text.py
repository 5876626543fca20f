"""Let mandoc write each man page as the plain text that `graft help` prints without man."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def plain_text(page: Path) -> str:
    command = ["mandoc", "-Tutf8", "-Oindent=4,width=79", str(page)]
    formatted = subprocess.check_output(command, encoding="utf-8")
    unstyled = re.sub(".\b", "", formatted)  # bold and underline are overstruck
    _header, *body, _footer = unstyled.strip().splitlines()
    return "\n".join(body).strip() + "\n"


def main() -> None:
    if not shutil.which("mandoc"):
        sys.exit("the text of the man pages needs mandoc: install it with your system's packages")
    texts = {f"{page.stem}.txt": plain_text(page) for page in HERE.glob("*.[15]")}
    for old in HERE.glob("text/*.txt"):
        old.unlink()
    for name, text in texts.items():
        (HERE / "text" / name).write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main()
