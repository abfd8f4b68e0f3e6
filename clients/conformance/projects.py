"""Packages each client as its ecosystem does, and uses the package from a new project in a given folder.

Each project holds the client's example and its conformance driver, so every test runs packaged code.
"""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from tests.servers.processes import environment

CLIENTS = Path(__file__).resolve().parent.parent
DRIVERS = CLIENTS / "conformance" / "drivers"
MAVEN = ("mvn", "--batch-mode", "--quiet")


class Project(NamedTuple):
    folder: Path
    example: tuple
    """The command that runs the example, in the folder."""
    driver: tuple


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, env=environment(), capture_output=True, encoding="utf-8")
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}\n{done.stderr}"
    return done.stdout


def python_project(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, CLIENTS / "python", cwd=folder)
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    python = folder / "venv/bin/python"
    run(python, "-m", "pip", "install", "--no-compile", *folder.glob("*.whl"), cwd=folder)
    shutil.copy(CLIENTS / "python/example.py", folder)
    shutil.copy(DRIVERS / "python/driver.py", folder)
    return Project(folder, (python, "-I", "example.py"), (python, "-I", "driver.py"))


def go_project(folder):
    module = shutil.copytree(CLIENTS / "go", folder / "third_party/gqbe")
    shutil.copytree(module / "example", folder / "example")
    shutil.copytree(DRIVERS / "go", folder / "driver")
    run("go", "mod", "init", "application", cwd=folder)
    run("go", "mod", "edit", "-replace", "gqbe.dev/gqbe=./third_party/gqbe", cwd=folder)
    run("go", "get", "gqbe.dev/gqbe@v0.0.0", cwd=folder)
    run("go", "build", "-o", "bin/", "./example", "./driver", cwd=folder)
    return Project(folder, (folder / "bin/example",), (folder / "bin/driver",))


def typescript_project(folder):
    package = CLIENTS / "typescript"
    tools = json.loads((package / "package.json").read_text())["devDependencies"]
    run("npm", "pack", "--pack-destination", folder, cwd=package)
    run("npm", "init", "--yes", cwd=folder)
    packages = (*folder.glob("*.tgz"), f"@types/node@{tools['@types/node']}")
    run("npm", "install", "--prefer-offline", "--no-audit", *packages, cwd=folder)
    shutil.copy(package / "example.mjs", folder)
    shutil.copy(DRIVERS / "typescript/driver.mts", folder)
    options = ("--strict", "--module", "nodenext", "--types", "node")
    run(package / "node_modules/.bin/tsc", *options, "driver.mts", cwd=folder)
    return Project(folder, ("node", "example.mjs"), ("node", "driver.mjs"))


def java_project(folder):
    run(*MAVEN, "install", cwd=CLIENTS / "java")
    shutil.copytree(CLIENTS / "java/example/src", folder / "src")
    shutil.copy(DRIVERS / "java/Driver.java", folder / "src/main/java")
    pom = (CLIENTS / "java/example/pom.xml").read_text()
    json_support = (DRIVERS / "java/dependencies.xml").read_text()
    (folder / "pom.xml").write_text(pom.replace("</dependencies>", json_support + "</dependencies>"))
    print_classpath = ("exec:exec", "-Dexec.executable=echo", "-Dexec.args=%classpath")
    run(*MAVEN, "compile", *print_classpath, "-Dexec.outputFile=classpath", cwd=folder)
    java = ("java", "--class-path", (folder / "classpath").read_text().strip())
    return Project(folder, (*java, "Example"), (*java, "Driver"))


BUILDERS = {
    "python": python_project,
    "go": go_project,
    "typescript": typescript_project,
    "java": java_project,
}


def build_projects(folder, languages):
    """All at once, since they mostly wait for downloads."""

    def build(language):
        (folder / language).mkdir()
        return BUILDERS[language](folder / language)

    with ThreadPoolExecutor() as pool:
        return dict(zip(languages, pool.map(build, languages), strict=True))
