"""The Helm chart, as a real Kubernetes API server takes it."""

import json
import ssl
import subprocess
from contextlib import ExitStack
from http.client import HTTPSConnection

import pytest
import yaml

from tests.servers.processes import environment, free_address, wait_until
from tests.servers.tools import DEPLOY, output_of, tool

pytestmark = pytest.mark.slow

CHART = DEPLOY / "chart"
TWO_SNAPSHOTS = [
    {"name": "v1", "shards": 2, "source": "a:b"},
    {"name": 2, "shards": 3, "source": "v2", "claim": "graphs"},
]


class Kubernetes:
    """etcd and kube-apiserver on loopback. With no controllers, they store objects and run nothing."""

    def __init__(self, stack, folder, certificates):
        self._address, store, peer = free_address(), f"http://{free_address()}", f"http://{free_address()}"
        self._tls = ssl.create_default_context(cafile=certificates.ca)
        (folder / "users.csv").write_text("admin-token,admin,1,system:masters\n")
        etcd = {
            "data-dir": folder / "etcd",
            "listen-client-urls": store,
            "advertise-client-urls": store,
            "listen-peer-urls": peer,
            "unsafe-no-fsync": "true",
        }
        api_server = {
            "etcd-servers": store,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "endpoint-reconciler-type": "none",
            "secure-port": self._address.partition(":")[2],
            "tls-cert-file": certificates.cert,
            "tls-private-key-file": certificates.key,
            "token-auth-file": folder / "users.csv",
            "service-account-issuer": "test",
            "service-account-key-file": certificates.key,
            "service-account-signing-key-file": certificates.key,
            "service-cluster-ip-range": "10.96.0.0/24",
        }
        for name, flags in (("etcd", etcd), ("kube-apiserver", api_server)):
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            command = [tool(name), *(f"--{flag}={value}" for flag, value in flags.items())]
            stack.callback(stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log)).kill)
        self._helm_env = environment(
            KUBECONFIG=str(folder / "none"),
            HELM_KUBEAPISERVER=f"https://{self._address}",
            HELM_KUBECAFILE=str(certificates.ca),
            HELM_KUBETOKEN="admin-token",
            HELM_CACHE_HOME=str(folder),
            KUBECACHEDIR=str(folder),
        )
        wait_until(self._is_ready, seconds=120)

    def request(self, path, body=None):
        connection = HTTPSConnection(self._address, context=self._tls, timeout=30)
        headers = {"Authorization": "Bearer admin-token", "Content-Type": "application/json"}
        connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
        with connection.getresponse() as response:
            return response.status, response.read()

    def items(self, group, kind):
        listed = json.loads(self.request(f"/{group}/namespaces/graphs/{kind}")[1])["items"]
        return {item["metadata"]["name"]: item for item in listed}

    def helm(self, *arguments):
        return output_of(tool("helm"), "--namespace=graphs", *arguments, env=self._helm_env)

    def _is_ready(self):
        try:
            return self.request("/readyz")[0] == 200
        except OSError:
            return False


def test_the_chart_passes_lint():
    assert "0 chart(s) failed" in output_of(tool("helm"), "lint", "--strict", CHART)


def test_without_a_cluster_two_renderings_agree():
    first, second = (output_of(tool("helm"), "template", "kg", CHART) for _ in range(2))
    assert first == second
    assert 'secretName: "kg-tokens"' in first


def test_numbers_are_rendered_as_they_were_typed_or_refused(tmp_path):
    def render(tag):
        snapshot = "{name: 20270102, shards: 1, source: 20270103, claim: 20270104}"
        values = f"image: {{tag: {tag}}}\nsnapshots: [{snapshot}]\nqueryServer: {{args: [--queue, 8000000]}}"
        command = (tool("helm"), "template", "kg", CHART, "--values=-")
        return subprocess.run(command, input=values, capture_output=True, text=True)

    rendered = render("20270105").stdout
    for text in ("kg-20270102-shard-0", "/srv/source/20270103", '"20270104"', "gqbe:20270105", '"8000000"'):
        assert text in rendered
    assert "e+0" not in rendered
    assert "Put it in quotes" in render("1.10").stderr


def test_kubernetes_accepts_the_chart_and_a_new_snapshot_disturbs_nothing(tmp_path, certificates):
    with ExitStack() as stack:
        kubernetes = Kubernetes(stack, tmp_path, certificates)
        restricted = {"name": "graphs", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
        kubernetes.request("/api/v1/namespaces", {"metadata": restricted})
        kubernetes.request("/api/v1/namespaces/graphs/serviceaccounts", {"metadata": {"name": "default"}})
        kubernetes.helm("install", "kg", CHART)
        secrets = kubernetes.items("api/v1", "secrets")
        (tmp_path / "values.yaml").write_text(yaml.safe_dump({"snapshots": TWO_SNAPSHOTS}))
        kubernetes.helm("upgrade", "kg", CHART, "--values", tmp_path / "values.yaml")

        for name in ("kg-tls", "kg-tokens"):
            assert kubernetes.items("api/v1", "secrets")[name]["data"] == secrets[name]["data"]
        query_servers = kubernetes.items("apis/apps/v1", "deployments")["kg-query"]
        assert query_servers["metadata"]["generation"] == 1
        shards = kubernetes.items("apis/apps/v1", "statefulsets")
        assert len(shards) == len(kubernetes.items("apis/policy/v1", "poddisruptionbudgets")) - 1 == 5
        assert len(kubernetes.items("apis/networking.k8s.io/v1", "networkpolicies")) == 2
        assert list(kubernetes.items("apis/autoscaling/v2", "horizontalpodautoscalers")) == ["kg-query"]
        for name, workload in (shards | {"kg-query": query_servers}).items():
            spec = workload["spec"]["template"]["spec"]
            pod = {"metadata": {"name": name}, "spec": spec}
            status, reply = kubernetes.request("/api/v1/namespaces/graphs/pods?dryRun=All", pod)
            assert status == 201, reply

        for item in yaml.safe_load((CHART.parent / "build-cluster.yaml").read_text())["items"]:
            group = "api/v1" if item["apiVersion"] == "v1" else f"apis/{item['apiVersion']}"
            kind = f"{item['kind'].lower()}s".replace("ys", "ies")
            path = f"/{group}/namespaces/graphs/{kind}?dryRun=All&fieldValidation=Strict"
            status, reply = kubernetes.request(path, item)
            assert status == 201, reply
