// Founders and their companies, from a server with the sample graph: go run ./example HOST:PORT
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"gqbe.dev/gqbe"
)

func main() {
	address := "127.0.0.1:50051"
	if len(os.Args) > 1 {
		address = os.Args[1]
	}
	client, err := gqbe.Connect(address)
	if err != nil {
		log.Fatal(err)
	}
	defer client.Close()

	query := gqbe.Query{Examples: [][]string{{"Jerry Yang", "Yahoo!"}}, K: 5}
	result, err := client.Query(context.Background(), query)
	if err != nil {
		log.Fatal(err)
	}
	for _, answer := range result.Answers {
		fmt.Printf("%s | %s %.2f\n", answer.Entities[0].Name, answer.Entities[1].Name, answer.Score)
	}
}
