// Makes the calls on standard input with the Go client. The protocol is in ../../README.md.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	"gqbe.dev/gqbe"
	"gqbe.dev/gqbe/gqbev1"
)

type command struct {
	Connect, Request         json.RawMessage
	Call, Then               string
	TimeoutMs, CancelAfterMs *time.Duration
	Repeat                   int
}

type settings struct {
	Address, CACert, ClientCert, ClientKey, TokenFile string
	Token                                             *string
	TLS                                               *bool
	TimeoutMs, RetryMs                                *time.Duration
}

var (
	clients  = map[string]*gqbe.Client{}
	bareStub gqbev1.QueryServiceClient
)

func main() {
	in, out := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for in.More() {
		var next command
		check(in.Decode(&next))
		if response, err := perform(next); err != nil {
			check(out.Encode(map[string]any{"error": describe(err)}))
		} else {
			check(out.Encode(map[string]any{"response": response}))
		}
	}
}

func perform(c command) (any, error) {
	client, err := clientFor(c.Connect)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	if c.CancelAfterMs != nil {
		time.AfterFunc(*c.CancelAfterMs*time.Millisecond, cancel)
	}
	if c.TimeoutMs != nil {
		var release context.CancelFunc
		ctx, release = context.WithTimeout(ctx, *c.TimeoutMs*time.Millisecond)
		defer release()
	}
	switch c.Call {
	case "ask":
		return asJSON(client.Ask(ctx, decode[gqbe.Table](c.Request).Words))
	case "table":
		table, err := client.Table(ctx, decode[gqbe.Table](c.Request))
		if err == nil && c.Then != "" {
			return followUp(ctx, client, table, c.Then)
		}
		return asJSON(table, err)
	case "run":
		var request gqbev1.RunRequest
		check(protojson.Unmarshal(c.Request, &request))
		run := gqbe.Run{Query: request.Query, Saved: request.Saved, SQL: request.Sql}
		run.PageSize, run.PageToken = request.GetPageSize(), request.PageToken
		return asJSON(client.Run(ctx, run))
	case "schema":
		return asJSON(client.Schema(ctx))
	case "query":
		result, err := client.Query(ctx, decodeQuery(c.Request))
		if err == nil && c.Then != "" {
			return followUp(ctx, client, result, c.Then)
		}
		return asJSON(result, err)
	case "fill":
		return asJSON(client.Fill(ctx, decode[gqbe.Fill](c.Request)))
	case "search":
		return asJSON(client.Search(ctx, decode[gqbe.Search](c.Request)))
	case "lookup":
		request := decode[*gqbev1.LookupRequest](c.Request)
		entities, err := client.Lookup(ctx, request.Text, request.GetK())
		return asJSON(&gqbev1.LookupResponse{Entities: entities}, err)
	case "show":
		return asJSON(client.Show(ctx, decode[gqbe.Show](c.Request)))
	case "info":
		return asJSON(client.Info(ctx))
	case "export":
		var request gqbev1.ExportRequest
		check(protojson.Unmarshal(c.Request, &request))
		text, err := client.Export(ctx, request.Query, request.Format)
		return asJSON(&gqbev1.ExportResponse{Text: text}, err)
	case "timeClient":
		query := decodeQuery(c.Request)
		return repeat(func() (any, error) { return client.Query(ctx, query) }, c.Repeat), nil
	case "timeStub":
		query, stub := decodeQuery(c.Request), stubFor(decode[settings](c.Connect).Address)
		request := &gqbev1.QueryRequest{Examples: []*gqbev1.Row{{Cells: query.Examples[0]}}, K: &query.K}
		return repeat(func() (any, error) { return stub.Query(ctx, request) }, c.Repeat), nil
	}
	return struct{}{}, nil
}

func clientFor(raw json.RawMessage) (client *gqbe.Client, err error) {
	if client = clients[string(raw)]; client != nil {
		return client, nil
	}
	s := decode[settings](raw)
	options := []gqbe.Option{
		gqbe.WithCACert(s.CACert), gqbe.WithClientCert(s.ClientCert, s.ClientKey), gqbe.WithTokenFile(s.TokenFile),
	}
	if s.Token != nil {
		options = append(options, gqbe.WithToken(*s.Token))
	}
	if s.TLS != nil {
		options = append(options, gqbe.WithTLS(*s.TLS))
	}
	if s.TimeoutMs != nil {
		options = append(options, gqbe.WithTimeout(*s.TimeoutMs*time.Millisecond))
	}
	if s.RetryMs != nil {
		options = append(options, gqbe.WithRetryFor(*s.RetryMs*time.Millisecond))
	}
	clients[string(raw)], err = gqbe.Connect(s.Address, options...)
	return clients[string(raw)], err
}

func stubFor(address string) gqbev1.QueryServiceClient {
	if bareStub == nil {
		conn, err := grpc.NewClient(address, grpc.WithTransportCredentials(insecure.NewCredentials()))
		check(err)
		bareStub = gqbev1.NewQueryServiceClient(conn)
	}
	return bareStub
}

func repeat(query func() (any, error), count int) (seconds []float64) {
	for range count {
		start := time.Now()
		_, err := query()
		seconds = append(seconds, time.Since(start).Seconds())
		check(err)
	}
	return seconds
}

func describe(err error) map[string]any {
	var failure *gqbe.Error
	if !errors.As(err, &failure) || !errors.Is(err, failure.Reason) ||
		errors.Is(err, context.DeadlineExceeded) != errors.Is(err, gqbe.ErrDeadlineExceeded) ||
		errors.Is(err, context.Canceled) != errors.Is(err, gqbe.ErrCancelled) {
		log.Fatalf("not a typed error: %#v", err)
	}
	return map[string]any{
		"type": failure.Reason, "reason": failure.Reason, "message": failure.Message,
		"text": failure.Text, "candidates": failure.Candidates, "suggestions": failure.Suggestions,
	}
}

func decodeQuery(raw json.RawMessage) gqbe.Query {
	named := decode[struct {
		gqbe.Query
		Ranking string
	}](raw)
	named.Query.Ranking = gqbev1.Ranking(gqbev1.Ranking_value[named.Ranking])
	return named.Query
}

func decode[T any](raw json.RawMessage) (value T) {
	check(json.Unmarshal(raw, &value))
	return value
}

func asJSON(message proto.Message, err error) (json.RawMessage, error) {
	if err != nil {
		return nil, err
	}
	return protojson.Marshal(message)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
