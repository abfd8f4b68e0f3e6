import trustme

HOSTS = ("localhost", "127.0.0.1", "index", "query")


class Certificates:
    """PEM files from an authority that the servers trust, and from one that they do not."""

    def __init__(self, folder):
        self.ca, self.cert, self.key = _issue(folder / "trusted")
        self.other_ca, self.other_cert, self.other_key = _issue(folder / "other")
        self.server_arguments = ("--tls-cert", self.cert, "--tls-key", self.key)


def _issue(folder):
    folder.mkdir()
    authority = trustme.CA()
    leaf = authority.issue_cert(*HOSTS)
    files = folder / "ca.crt", folder / "tls.crt", folder / "tls.key"
    for pem, file in zip(
        (authority.cert_pem, leaf.cert_chain_pems[0], leaf.private_key_pem), files, strict=True
    ):
        pem.write_to_path(file)
    return files
