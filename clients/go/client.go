// Package gqbe searches a knowledge graph on a gqbe server, by example or by keyword.
//
//	client, err := gqbe.Connect("127.0.0.1:50051")
//	...
//	result, err := client.Query(ctx, gqbe.Query{Examples: [][]string{{"Jerry Yang", "Yahoo!"}}})
//
// Results are the messages of package gqbev1, and every error is an [*Error].
package gqbe

import (
	"context"
	"errors"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"gqbe.dev/gqbe/gqbev1"
)

const (
	firstPause   = 20 * time.Millisecond
	longestPause = 500 * time.Millisecond
)

// A Client asks one query server. Many goroutines may share it.
type Client struct {
	endpoint
	timeout  time.Duration
	retryFor time.Duration
	conn     *grpc.ClientConn
	stub     gqbev1.QueryServiceClient
}

// Connect returns a client for the query server at "host:port". The first call makes the connection.
func Connect(address string, options ...Option) (*Client, error) {
	chosen := defaultSettings()
	for _, option := range options {
		option(&chosen)
	}
	server, err := newEndpoint(address, chosen)
	if err != nil {
		return nil, err
	}
	conn, err := server.open(chosen.dialOptions)
	if err != nil {
		return nil, invalid("Cannot set up a connection to %s: %v.", address, err)
	}
	return &Client{server, chosen.timeout, chosen.retryFor, conn, gqbev1.NewQueryServiceClient(conn)}, nil
}

// Close ends the connection, and cancels the calls that are under way.
func (c *Client) Close() {
	_ = c.conn.Close() // It fails only when it is closed already.
}

type method[Request, Response any] func(context.Context, Request, ...grpc.CallOption) (*Response, error)

// call makes one request, and repeats it while the server is unavailable. Every call only reads.
func call[Request, Response any](
	ctx context.Context, c *Client, send method[Request, Response], request Request,
) (*Response, error) {
	if _, limited := ctx.Deadline(); !limited && c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	if c.token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.token)
	}
	var giveUp time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		response, failure := send(ctx, request)
		if failure == nil {
			return response, nil
		}
		if giveUp.IsZero() {
			giveUp = timeToGiveUp(ctx, c.retryFor)
		}
		err := c.explain(status.Convert(failure))
		if !errors.Is(err, ErrUnavailable) || pause >= time.Until(giveUp) {
			return nil, err
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, c.explain(status.FromContextError(ctx.Err()))
		}
	}
}

func timeToGiveUp(ctx context.Context, retryFor time.Duration) time.Time {
	giveUp := time.Now().Add(retryFor)
	if deadline, limited := ctx.Deadline(); limited && deadline.Before(giveUp) {
		return deadline
	}
	return giveUp
}
