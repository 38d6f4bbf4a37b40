package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mapek-project/mapek/internal/inspect/timeline"
	"github.com/mapek-project/mapek/knowledge"
)

const (
	pageLines = 10_000
	// maxPages bounds the reads of the log in progress.
	maxPages = 16
	// settleWait lets a reader see what follows from the events that it has just sent. A loop
	// under steady load may never be at rest, so the wait is short.
	settleWait = 250 * time.Millisecond
)

// excerpt is a run of decisions. The next begins after the log's position last.
type excerpt struct {
	decisions []knowledge.Decision
	last      uint64
	more      bool
}

func (s *Server) getDecisions(w http.ResponseWriter, r *http.Request) {
	after, err := strconv.ParseUint(cmp.Or(r.URL.Query().Get("after"), "0"), 10, 64)
	if err != nil {
		refuse(w, http.StatusBadRequest, errors.New("after must be a whole number: the Mapek-Position of an earlier answer"))
		return
	}
	kinds, err := parseKinds(r.URL.Query().Get("kinds"))
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	if !takeTurn(w, r, s.pages, 1) {
		return
	}
	defer s.pages.Release(1)

	read, err := s.readPage(r.Context(), after, kinds)
	if err != nil {
		refuse(w, http.StatusServiceUnavailable, err)
		return
	}
	w.Header().Set("Content-Type", "application/x-ndjson")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Mapek-Position", strconv.FormatUint(read.last, 10))
	if read.more {
		next := url.Values{"after": {strconv.FormatUint(read.last, 10)}}
		if asked := r.URL.Query().Get("kinds"); asked != "" {
			next.Set("kinds", asked)
		}
		w.Header().Set("Link", fmt.Sprintf(`</v1/decisions?%s>; rel="next"`, next.Encode()))
	}
	if err := read.write(w); err != nil {
		panic(http.ErrAbortHandler) // so that part of a page cannot pass for the whole
	}
}

// parseKinds reads a list with commas. An empty one stands for the four kinds of decision.
func parseKinds(list string) ([]knowledge.Kind, error) {
	decisions := []knowledge.Kind{knowledge.KindSymptom, knowledge.KindRequest, knowledge.KindPlan, knowledge.KindAction}
	if list == "" {
		return decisions, nil
	}
	var kinds []knowledge.Kind
	for name := range strings.SplitSeq(list, ",") {
		kind := knowledge.Kind(name)
		if kind != knowledge.KindOrder && !slices.Contains(decisions, kind) {
			return nil, fmt.Errorf("kinds may list symptom, request, plan, action and order, not %.40q", name)
		}
		if !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds, nil
}

func (s *Server) settle(ctx context.Context) {
	patience, cancel := context.WithTimeout(ctx, settleWait)
	defer cancel()
	_ = s.live.Settle(patience) // if it does not, the answer holds what has been decided so far
}

func (s *Server) readPage(ctx context.Context, after uint64, kinds []knowledge.Kind) (excerpt, error) {
	s.settle(ctx)
	read := excerpt{last: after}
	for record, err := range s.live.Timeline(ctx, after, kinds...) {
		if err != nil {
			return excerpt{}, err
		}
		decision, _ := record.Entry()
		read.more = len(read.decisions) == pageLines
		if read.more {
			break
		}
		read.decisions, read.last = append(read.decisions, decision), record.Position
	}
	return read, nil
}

func (e excerpt) write(w http.ResponseWriter) error {
	lines := timeline.NewJSON(w)
	for _, decision := range e.decisions {
		if err := lines.Write(decision); err != nil {
			return err
		}
	}
	return lines.Flush()
}
