package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/mapek-project/mapek/knowledge"
)

// Timeline returns all that the loop keeps of one kind of decision, or of its orders, oldest first.
func (c *Client) Timeline(ctx context.Context, kind knowledge.Kind) ([]knowledge.Decision, error) {
	var all []knowledge.Decision
	query := url.Values{"kinds": {string(kind)}}
	for {
		page, next, err := c.timelinePage(ctx, query)
		if err != nil {
			return nil, err
		}
		for _, entry := range page {
			if entry.Kind == kind { // an older loop does not know the parameter
				all = append(all, entry)
			}
		}
		if next == "" {
			return all, nil
		}
		query.Set("after", next)
	}
}

// timelinePage also returns the position at which the next page begins, if there is one.
func (c *Client) timelinePage(ctx context.Context, query url.Values) (page []knowledge.Decision, next string, _ error) {
	response, err := c.send(ctx, http.MethodGet, "/v1/decisions?"+query.Encode(), nil)
	if err != nil {
		return nil, "", err
	}
	defer response.Body.Close() //nolint:errcheck // only read
	for lines := json.NewDecoder(response.Body); ; {
		var entry knowledge.Decision
		err := lines.Decode(&entry)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, "", fmt.Errorf("read the answer from %s: %w", c.host, err)
		}
		page = append(page, entry)
	}
	if response.Header.Get("Link") != "" {
		next = response.Header.Get("Mapek-Position")
	}
	return page, next, nil
}
