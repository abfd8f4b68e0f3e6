"""Hosts in network namespaces, joined by a switch of their own and with no way out."""

import os
import shlex
import shutil
import subprocess
from contextlib import contextmanager
from typing import NamedTuple

import pytest


def _ip(*arguments):
    subprocess.run(["ip", *arguments], check=True, capture_output=True, text=True)


class Host(NamedTuple):
    namespace: str
    address: str
    port: str
    """Its link's other end, at the switch."""


class Network:
    def __init__(self, folder):
        self.namespaces = []
        self._hosts_file = folder / "hosts"
        self._hosts_file.write_text("127.0.0.1 localhost\n")

    def add_switch(self):
        self._switch = self._add_namespace()
        _ip("-n", self._switch, "link", "add", "bridge", "up", "type", "bridge")

    def add_host(self, name):
        """Several hosts may have one name, as the pods of a headless service do."""
        number = len(self.namespaces)
        host = Host(self._add_namespace(), f"10.77.0.{number}", f"port{number}")
        peer = ("peer", "name", "eth0", "netns", host.namespace)
        _ip("-n", self._switch, "link", "add", host.port, "up", "type", "veth", *peer)
        _ip("-n", host.namespace, "address", "add", f"{host.address}/24", "dev", "eth0")
        for device in ("lo", "eth0"):
            _ip("-n", host.namespace, "link", "set", device, "up")
        self.plug_in(host)
        with self._hosts_file.open("a") as hosts:
            hosts.write(f"{host.address} {name}\n")
        return host

    def cut(self, host):
        """Drop the host's packets, and tell nobody."""
        _ip("-n", self._switch, "link", "set", host.port, "nomaster")

    def plug_in(self, host):
        _ip("-n", self._switch, "link", "set", host.port, "master", "bridge")

    def on(self, host, mounts=None):
        """The start of a command that runs on a host. Only that command sees the `mounts`."""
        steps = [["mount", "--bind", self._hosts_file, "/etc/hosts"]]
        steps += [["mount", "-t", "tmpfs", "none", folder] for folder in ("/srv", "/run") if mounts]
        for target, source in (mounts or {}).items():
            assert target.startswith(("/srv/", "/run/"))
            steps += [["mkdir", "-p", target], ["mount", "--bind", source, target]]
        script = "".join(f"{shlex.join(map(str, step))} && " for step in steps) + 'RESOLV_MULTI=on exec "$@"'
        return ("ip", "netns", "exec", host.namespace, "sh", "-c", script, "sh")

    def _add_namespace(self):
        name = f"gqbe-test-{os.getpid()}-{len(self.namespaces)}"
        _ip("netns", "add", name)
        self.namespaces.append(name)
        return name


@contextmanager
def private_network(folder):
    if not shutil.which("ip"):
        pytest.skip("needs `ip`, from iproute2")
    network = Network(folder)
    try:
        try:
            network.add_switch()
        except subprocess.CalledProcessError as refusal:
            pytest.skip(f"needs the right to make network namespaces: {refusal.stderr.strip()}")
        yield network
    finally:
        for name in network.namespaces:
            _ip("netns", "delete", name)
