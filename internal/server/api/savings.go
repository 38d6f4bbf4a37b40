package api

import (
	"fmt"
	"io"
	"net/http"

	"github.com/mapek-project/mapek/internal/base/httpserve"
	"github.com/mapek-project/mapek/internal/base/humantext"
	"github.com/mapek-project/mapek/internal/energy/savings"
	"github.com/mapek-project/mapek/internal/server/savingsreport"
)

// savingsFormats are those beside JSON.
var savingsFormats = map[string]struct {
	contentType string
	write       func(io.Writer, *savings.Report) error
}{
	"text": {"text/plain; charset=utf-8", savingsreport.Text},
	"csv":  {"text/csv; charset=utf-8", savingsreport.CSV},
	"html": {"text/html; charset=utf-8", savingsreport.Page},
}

func (s *Server) getSavings(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	name := query.Get("format")
	format, known := savingsFormats[name]
	asJSON := name == "" || name == "json"
	if !known && !asJSON {
		refuse(w, http.StatusBadRequest, fmt.Errorf("format %s: use json, text, csv or html", humantext.Quote(name)))
		return
	}
	report, err := s.console.Savings(savings.Question{
		Since: query.Get("since"), Until: query.Get("until"), By: query.Get("by"), Zone: query.Get("zone"),
	})
	if err != nil {
		refuse(w, http.StatusBadRequest, err)
		return
	}
	if s.Simulated {
		report.Notes = append(report.Notes, "The cluster is simulated, and so are its meters.")
	}
	if asJSON {
		httpserve.JSON(w, http.StatusOK, report)
		return
	}
	w.Header().Set("Content-Type", format.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	_ = format.write(w, report) // it fails only if the client has gone
}
