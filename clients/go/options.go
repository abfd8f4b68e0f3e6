package gqbe

import (
	"os"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"
)

// An Option changes how [Connect] reaches a server.
type Option func(*settings)

type settings struct {
	timeout, retryFor             time.Duration
	tls                           *bool
	caCert, clientCert, clientKey string
	token                         *string
	tokenFile                     string
	dialOptions                   []grpc.DialOption
}

func defaultSettings() settings {
	return settings{timeout: 30 * time.Second, retryFor: 3 * time.Second}
}

// WithTimeout limits each call whose context has no deadline. Default 30 seconds; 0 waits for ever.
func WithTimeout(timeout time.Duration) Option {
	return func(s *settings) { s.timeout = timeout }
}

// WithRetryFor sets how long to go on trying while the server is unavailable. Default 3 seconds.
func WithRetryFor(duration time.Duration) Option {
	return func(s *settings) { s.retryFor = duration }
}

// WithTLS turns TLS on or off. Default: GQBE_TLS, or else whether a certificate is given.
func WithTLS(on bool) Option {
	return func(s *settings) { s.tls = &on }
}

// WithCACert names a PEM file with the authority to trust. Default: GQBE_CA_CERT, or else the system's.
func WithCACert(file string) Option {
	return func(s *settings) { s.caCert = file }
}

// WithClientCert names the PEM files that identify this client. Default: GQBE_CLIENT_CERT and GQBE_CLIENT_KEY.
func WithClientCert(certFile, keyFile string) Option {
	return func(s *settings) { s.clientCert, s.clientKey = certFile, keyFile }
}

// WithToken sets the bearer token; "" sends none. Default: the first in the token file, or else GQBE_TOKEN.
func WithToken(token string) Option {
	return func(s *settings) { s.token = &token }
}

// WithTokenFile names a file that holds the token. Default: GQBE_TOKEN_FILE.
func WithTokenFile(file string) Option {
	return func(s *settings) { s.tokenFile = file }
}

// WithDialOptions adds gRPC options, such as interceptors for tracing.
func WithDialOptions(options ...grpc.DialOption) Option {
	return func(s *settings) { s.dialOptions = append(s.dialOptions, options...) }
}

func isSwitchedOn(variable string) bool {
	return !slices.Contains([]string{"", "0", "false", "no", "off"}, strings.ToLower(os.Getenv(variable)))
}
