package gqbe

import (
	"context"
	"fmt"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"gqbe.dev/gqbe/gqbev1"
)

// A Reason says why a call failed. Test for one with errors.Is(err, gqbe.ErrAmbiguousName).
type Reason string

// The reasons that gqbev1.ErrorDetail describes. A newer server may give others.
const (
	ErrInvalidRequest   Reason = "INVALID_REQUEST"
	ErrAmbiguousName    Reason = "AMBIGUOUS_NAME"
	ErrUnknownName      Reason = "UNKNOWN_NAME"
	ErrUnknownWord      Reason = "UNKNOWN_WORD"
	ErrNotConnected     Reason = "NOT_CONNECTED"
	ErrUnavailable      Reason = "UNAVAILABLE"
	ErrOverloaded       Reason = "OVERLOADED"
	ErrDeadlineExceeded Reason = "DEADLINE_EXCEEDED"
	ErrCancelled        Reason = "CANCELLED"
	ErrUnauthenticated  Reason = "UNAUTHENTICATED"
	ErrBadSnapshot      Reason = "BAD_SNAPSHOT"
	ErrInternal         Reason = "INTERNAL"
)

func (r Reason) Error() string { return string(r) }

// Error is the type of every error that this package returns.
type Error struct {
	Reason      Reason           // Stable, for programs.
	Code        codes.Code       // The gRPC status code.
	Message     string           // For people: what went wrong and what to do.
	Text        string           // The name or word at fault.
	Candidates  []*gqbev1.Entity // The entities that the name fits, or nearly fits.
	Suggestions []string         // What to write instead of Text.
}

func (e *Error) Error() string { return e.Message }

// Is matches the error's reason and, for a call that was cut short, the error of its context.
func (e *Error) Is(target error) bool {
	return target == e.Reason ||
		target == context.DeadlineExceeded && e.Reason == ErrDeadlineExceeded ||
		target == context.Canceled && e.Reason == ErrCancelled
}

// GRPCStatus lets status.Code and status.FromError read the error.
func (e *Error) GRPCStatus() *status.Status { return status.New(e.Code, e.Message) }

func invalid(format string, arguments ...any) *Error {
	return &Error{Reason: ErrInvalidRequest, Code: codes.InvalidArgument, Message: fmt.Sprintf(format, arguments...)}
}

func (e endpoint) explain(failure *status.Status) *Error {
	for _, packed := range failure.Details() {
		if detail, ok := packed.(*gqbev1.ErrorDetail); ok {
			return &Error{
				Reason(detail.Reason), failure.Code(), failure.Message(),
				detail.Text, detail.Candidates, detail.Suggestions,
			}
		}
	}
	return e.explainTransport(failure.Code(), failure.Message())
}

// explainTransport words an error that came from gRPC itself, or from a proxy.
func (e endpoint) explainTransport(code codes.Code, message string) *Error {
	reason := ErrInternal
	switch code {
	case codes.Unavailable:
		tls := "does not need TLS"
		if e.tls != nil {
			tls = "trusts this client and is trusted by it"
		}
		reason = ErrUnavailable
		message = fmt.Sprintf("Cannot reach %s. Check that the server is running and %s. (%s)", e.address, tls, message)
	case codes.DeadlineExceeded:
		reason, message = ErrDeadlineExceeded, e.address+" did not answer in time. Allow more, or ask for less."
	case codes.Unimplemented:
		message = e.address + " does not answer this call. Check that it is a gqbe query server."
	case codes.ResourceExhausted:
		if strings.Contains(message, "larger than max") {
			return invalid("The request is too large. Send less in one call. (%s)", message)
		}
		reason = ErrOverloaded
	case codes.Internal:
		if strings.Contains(message, "error while marshaling") {
			return invalid("Every text in a request must be UTF-8. (%s)", message)
		}
	case codes.InvalidArgument:
		reason = ErrInvalidRequest
	case codes.Canceled:
		reason = ErrCancelled
	case codes.Unauthenticated:
		reason = ErrUnauthenticated
	}
	return &Error{Reason: reason, Code: code, Message: message}
}
