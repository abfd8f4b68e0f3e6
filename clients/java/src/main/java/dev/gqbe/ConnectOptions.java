package dev.gqbe;

import java.nio.file.Path;
import java.time.Duration;

/** How {@link GqbeClient#connect(String, ConnectOptions)} reaches a server. */
public final class ConnectOptions {
  Duration timeout = Duration.ofSeconds(30);
  Duration retryFor = Duration.ofSeconds(3);
  Boolean tls;
  Path caCert;
  Path clientCert;
  Path clientKey;
  String token;
  Path tokenFile;

  /** The time for each call, retries included. Default 30 seconds. */
  public ConnectOptions timeout(Duration timeout) {
    this.timeout = timeout;
    return this;
  }

  /** How long to go on trying while the server is unavailable. Default 3 seconds. */
  public ConnectOptions retryFor(Duration duration) {
    this.retryFor = duration;
    return this;
  }

  /** Turns TLS on or off. Default: GQBE_TLS, or else whether a certificate is given. */
  public ConnectOptions tls(boolean on) {
    this.tls = on;
    return this;
  }

  /** A PEM file with the authority to trust. Default: GQBE_CA_CERT, or else those that Java trusts. */
  public ConnectOptions caCert(Path file) {
    this.caCert = file;
    return this;
  }

  /** The PEM files that identify this client. Default: GQBE_CLIENT_CERT and GQBE_CLIENT_KEY. */
  public ConnectOptions clientCert(Path certFile, Path keyFile) {
    this.clientCert = certFile;
    this.clientKey = keyFile;
    return this;
  }

  /** A bearer token; "" sends none. Default: the first in the token file, or else GQBE_TOKEN. */
  public ConnectOptions token(String token) {
    this.token = token;
    return this;
  }

  /** A file that holds the token. Default: GQBE_TOKEN_FILE. */
  public ConnectOptions tokenFile(Path file) {
    this.tokenFile = file;
    return this;
  }
}
