package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mapek-project/mapek/internal/base/httpserve"
	"github.com/mapek-project/mapek/internal/inspect/explain"
	"github.com/mapek-project/mapek/internal/server/console"
)

// maxCommand has room for the names of tens of thousands of hosts.
const maxCommand = 1 << 20

func (s *Server) getStatus(w http.ResponseWriter, _ *http.Request) {
	httpserve.JSON(w, http.StatusOK, s.console.Status())
}

func (s *Server) getCluster(w http.ResponseWriter, _ *http.Request) {
	httpserve.JSON(w, http.StatusOK, s.console.Cluster())
}

// postCommand waits for no turn, so that a loop can be paused however busy it is.
func (s *Server) postCommand(w http.ResponseWriter, r *http.Request) {
	var request console.OrderRequest
	body := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxCommand))
	body.DisallowUnknownFields()
	err := body.Decode(&request)
	if err == nil && body.More() {
		err = errors.New("send one at a time")
	}
	if err != nil {
		refuse(w, statusOf(err, http.StatusBadRequest), fmt.Errorf("read the command: %w", err))
		return
	}
	receipt, err := s.console.Order(r.Context(), request)
	if err == nil && !receipt.DryRun {
		s.logger.Info().Str("order", string(receipt.Order)).Str("plan", string(receipt.Plan)).
			Strs("hosts", receipt.Hosts).Str("by", receipt.By).Str("reason", receipt.Reason).
			Str("from", r.RemoteAddr).Msg("command")
	}
	conclude(w, receipt, err)
}

func (s *Server) getOrders(w http.ResponseWriter, r *http.Request) {
	var since time.Time
	if query := r.URL.Query(); query.Has("since") && since.UnmarshalText([]byte(query.Get("since"))) != nil {
		refuse(w, http.StatusBadRequest, errors.New("since is a time such as 2026-01-05T10:00:00Z"))
		return
	}
	httpserve.JSON(w, http.StatusOK, s.console.HostOrders(since))
}

func (s *Server) explainDecision(w http.ResponseWriter, r *http.Request) {
	id := r.URL.Query().Get("id")
	if id == "" {
		refuse(w, http.StatusBadRequest, errors.New("give id: a decision's id, or any unique start of it"))
		return
	}
	explainIt := s.console.Decision
	if r.URL.Query().Get("all") == "true" {
		explainIt = s.console.DecisionWithAllEvents
	}
	s.readWholeLog(w, r, s.explanations, func() {
		account, err := explainIt(r.Context(), id)
		conclude(w, account, err)
	})
}

func (s *Server) explainSubject(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	question := explain.Question{Subject: query.Get("subject"), Rule: query.Get("rule"), All: query.Get("all") == "true"}
	if question.Subject == "" || query.Has("at") && question.At.UnmarshalText([]byte(query.Get("at"))) != nil {
		refuse(w, http.StatusBadRequest, errors.New("give a subject; at, if given, is a time such as 2026-01-05T10:00:00Z"))
		return
	}
	s.readWholeLog(w, r, s.explanations, func() {
		inquiry, err := s.console.Subject(r.Context(), question)
		conclude(w, inquiry, err)
	})
}

// readWholeLog gives its turn, and more time than usual, to a request that goes over all of the log.
func (s *Server) readWholeLog(w http.ResponseWriter, r *http.Request, turns *semaphore.Weighted, read func()) {
	if !takeTurn(w, r, turns, 1) {
		return
	}
	defer turns.Release(1)
	deadline, connection := time.Now().Add(wholeReadWait), http.NewResponseController(w)
	_, _ = connection.SetReadDeadline(deadline), connection.SetWriteDeadline(deadline) // otherwise the usual ones hold
	s.settle(r.Context())
	read()
}

// conclude blames any error of no known sort on the log.
func conclude(w http.ResponseWriter, body any, err error) {
	if err != nil {
		refuse(w, statusOf(err, http.StatusServiceUnavailable), err)
		return
	}
	httpserve.JSON(w, http.StatusOK, body)
}
