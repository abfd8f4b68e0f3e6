package gqbe

import (
	"context"
	"io"

	"google.golang.org/grpc"

	"gqbe.dev/gqbe/gqbev1"
)

// A stream costs more than a plain call, but spares both sides one huge message.
const streamAboveK = 200

// Query finds the tuples most like some examples. A large result arrives as a stream, and is returned whole.
func (c *Client) Query(ctx context.Context, query Query) (*gqbev1.QueryResponse, error) {
	if query.K > streamAboveK {
		return call(ctx, c, c.queryInParts, query.message())
	}
	return call(ctx, c, c.stub.Query, query.message())
}

// Fill completes the empty cells of a table from its full rows.
func (c *Client) Fill(ctx context.Context, fill Fill) (*gqbev1.FillResponse, error) {
	return call(ctx, c, c.stub.Fill, fill.message())
}

// Search finds the small trees that connect some words or entities.
func (c *Client) Search(ctx context.Context, search Search) (*gqbev1.SearchResponse, error) {
	return call(ctx, c, c.stub.Search, search.message())
}

// Lookup finds up to k entities by id or name: exact matches, then prefixes, then near misses.
// A k of 0 takes the default.
func (c *Client) Lookup(ctx context.Context, text string, k int32) ([]*gqbev1.Entity, error) {
	response, err := call(ctx, c, c.stub.Lookup, &gqbev1.LookupRequest{Text: text, K: unlessZero(k)})
	return response.GetEntities(), err
}

// Show describes one entity, with a page of its edges.
func (c *Client) Show(ctx context.Context, show Show) (*gqbev1.ShowResponse, error) {
	return call(ctx, c, c.stub.Show, show.message())
}

// Info describes the graph, and suggests a few queries.
func (c *Client) Info(ctx context.Context) (*gqbev1.InfoResponse, error) {
	return call(ctx, c, c.stub.Info, &gqbev1.InfoRequest{})
}

// Export writes the Query field of a result in another language.
func (c *Client) Export(ctx context.Context, query *gqbev1.QueryGraph, format gqbev1.ExportFormat) (string, error) {
	response, err := call(ctx, c, c.stub.Export, &gqbev1.ExportRequest{Query: query, Format: format})
	return response.GetText(), err
}

func (c *Client) queryInParts(
	ctx context.Context, request *gqbev1.QueryRequest, options ...grpc.CallOption,
) (*gqbev1.QueryResponse, error) {
	stream, err := c.stub.StreamQuery(ctx, &gqbev1.StreamQueryRequest{Request: request}, options...)
	if err != nil {
		return nil, err
	}
	first, err := stream.Recv()
	if err != nil {
		return nil, err
	}
	for whole := first.GetPart(); ; {
		next, err := stream.Recv()
		if err == io.EOF {
			return whole, nil
		} else if err != nil {
			return nil, err
		}
		whole.Answers = append(whole.Answers, next.GetPart().GetAnswers()...)
	}
}
