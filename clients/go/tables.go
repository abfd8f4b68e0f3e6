package gqbe

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"gqbe.dev/gqbe/gqbev1"
)

const largestPage = math.MaxInt32

// Table says what is known of a table. Words, a Header or Examples are enough. See [gqbev1.TableRequest].
type Table struct {
	Words           string     // A question, such as "sales by region".
	Header          []string   // Words for each column.
	Examples        [][]string // Rows of ids, names, values or totals, such as {"Chai", "18"}; "?" is unknown.
	Whole           bool       // The examples are all of the rows.
	Confirmed       [][]string // Rows that were asked about, and that belong.
	CounterExamples [][]string // Rows that do not belong.
	Where           []string   // Conditions in SQL's spelling, such as "B < 20".
	IgnoreLabels    []string   // Labels that the query must not use.
	PageSize        int32      // How many rows to return at most; 0 returns all.
	PageToken       string     // The NextPageToken of the page before.
}

// Run asks for the rows of a query. Set one of Query, Saved and SQL. See [gqbev1.RunRequest].
type Run struct {
	Query     *gqbev1.QueryGraph // From an earlier result, as it was or edited.
	Saved     string             // A query that was exported as JSON.
	SQL       string             // A SELECT, in the dialect and the names of the source.
	PageSize  int32              // How many rows to return at most; 0 returns all.
	PageToken string             // The NextPageToken of the page before.
}

// Ask answers a question in words. To give rows of the answer too, use Table.
func (c *Client) Ask(ctx context.Context, words string) (*gqbev1.TableResponse, error) {
	return c.Table(ctx, Table{Words: words})
}

// Table finds every row of the most probable table, and the query that gives it.
// Without a PageSize, a very long table takes several calls, each with its own time limit.
func (c *Client) Table(ctx context.Context, table Table) (*gqbev1.TableResponse, error) {
	first, err := call(ctx, c, inParts(c.stub.StreamTable, joinRows), &gqbev1.TableRequest{
		Words:           table.Words,
		Header:          table.Header,
		Examples:        rows(table.Examples),
		Whole:           table.Whole,
		Confirmed:       rows(table.Confirmed),
		CounterExamples: rows(table.CounterExamples),
		Where:           table.Where,
		IgnoreLabels:    table.IgnoreLabels,
		PageSize:        unlessZero(cmp.Or(table.PageSize, largestPage)),
		PageToken:       table.PageToken,
	})
	if err != nil || table.PageSize != 0 {
		return first, err
	}
	return c.withLaterPages(ctx, first)
}

// Run runs a query as it stands, with no inference.
func (c *Client) Run(ctx context.Context, run Run) (*gqbev1.TableResponse, error) {
	first, err := call(ctx, c, inParts(c.stub.StreamRun, joinRows), &gqbev1.RunRequest{
		Query:     run.Query,
		Saved:     run.Saved,
		Sql:       run.SQL,
		PageSize:  unlessZero(cmp.Or(run.PageSize, largestPage)),
		PageToken: run.PageToken,
	})
	if err != nil || run.PageSize != 0 {
		return first, err
	}
	return c.withLaterPages(ctx, first)
}

func (c *Client) withLaterPages(ctx context.Context, whole *gqbev1.TableResponse) (*gqbev1.TableResponse, error) {
	for whole.NextPageToken != "" && whole.Exact {
		page, err := c.Run(ctx, Run{Query: whole.Query, PageSize: largestPage, PageToken: whole.NextPageToken})
		if err != nil {
			return nil, err
		}
		joinRows(whole, page)
		for _, note := range page.Notes {
			if !slices.Contains(whole.Notes, note) {
				whole.Notes = append(whole.Notes, note)
			}
		}
		whole.NextPageToken, whole.Exact, whole.InexactReason = page.NextPageToken, page.Exact, page.InexactReason
	}
	return whole, nil
}

// Value returns a cell as a float64, a bool, a time.Time or a string, or nil where it is empty.
// A time has the source's own clock, and UTC for its zone.
func Value(cell *gqbev1.Cell) any {
	switch {
	case cell.GetText() == "":
		return nil
	case cell.Number == nil:
		return cell.Text
	case cell.Type == gqbev1.ValueType_VALUE_TYPE_DATE:
		return time.UnixMicro(int64(math.Round(*cell.Number * 1e6))).UTC()
	case cell.Type == gqbev1.ValueType_VALUE_TYPE_BOOLEAN:
		return *cell.Number != 0
	}
	return *cell.Number
}

// Cells returns a result's row, such as its Question, as a request takes it. An entity is given by its id.
func Cells(row *gqbev1.TableRow) []string {
	cells := make([]string, len(row.GetCells()))
	for i, cell := range row.GetCells() {
		if cells[i] = cell.Text; cell.Type == gqbev1.ValueType_VALUE_TYPE_ENTITY && cell.Entity != nil {
			cells[i] = cell.Entity.Id
		}
	}
	return cells
}

func joinRows(whole, part *gqbev1.TableResponse) {
	whole.Rows = append(whole.Rows, part.Rows...)
}
