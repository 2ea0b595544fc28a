"""Usage: third-party-licences.py OUTPUT [NPM-PROJECT]

Writes the licences of all that `las` links on this platform, and of the packages that an npm project bundles.
They are read from the packages' own sources, so they always match the build.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|py|js|html)$)", re.IGNORECASE)
# Code under these folders of a package is not linked.
UNLINKED = {".github", "assets", "catch", "googletest", "libpyclingo", "node_modules", "tests"}
RUST_LIBRARY = "Rust's standard library: MIT OR Apache-2.0, by The Rust Project Developers"


@dataclass
class Package:
    name: str
    terms: str
    authors: list[str]
    folder: Path


def main(output: str, npm_project: str = "") -> None:
    packages = [*crates(), *(npm_packages(Path(npm_project)) if npm_project else [])]
    summary = [RUST_LIBRARY]
    files_by_text = defaultdict(list)
    for package in packages:
        files = list(licence_files(package.folder))
        # A few packages name a standard licence without holding its text.
        credit = f", by {', '.join(package.authors)}" if package.authors and not files else ""
        summary.append(f"{package.name}: {package.terms}{credit}")
        for file in files:
            text = file.read_text(encoding="utf-8", errors="replace").strip()
            files_by_text[text].append(f"{package.name}: {file.relative_to(package.folder).as_posix()}")

    sections = ["las-analyzer holds the software below. Its licences follow this list.", "\n".join(summary)]
    for text, files in files_by_text.items():
        sections += ["\n".join(["=" * 100, *files]), text]
    Path(output).write_text("\n\n".join(sections) + "\n", encoding="utf-8")


def crates() -> Iterator[Package]:
    tree = run("cargo", "tree", "--locked", "--package=las", "--edges=normal,no-proc-macro", "--prefix=none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    metadata = run("cargo", "metadata", "--locked", "--format-version=1", "--filter-platform=host-tuple")
    for crate in json.loads(metadata)["packages"]:
        if crate["source"] and (crate["name"], f"v{crate['version']}") in linked:
            name = f"{crate['name']} {crate['version']}"
            yield Package(name, crate["license"], crate["authors"], Path(crate["manifest_path"]).parent)


def npm_packages(project: Path) -> Iterator[Package]:
    lock = json.loads((project / "package-lock.json").read_text(encoding="utf-8"))
    for folder, package in lock["packages"].items():
        if folder and not package.get("dev"):
            name = f"{folder.rpartition('node_modules/')[2]} {package['version']}"
            yield Package(name, package["license"], [], project / folder)


def licence_files(folder: Path) -> Iterator[Path]:
    """Looks at any depth, because a crate such as clingo-sys holds the sources of several projects."""
    for file in sorted(folder.rglob("*")):
        if LICENCE_FILE.match(file.name) and file.is_file() and UNLINKED.isdisjoint(file.relative_to(folder).parts):
            yield file


def run(*command: str) -> str:
    return subprocess.check_output(command, cwd=REPOSITORY, encoding="utf-8")


main(*sys.argv[1:])
