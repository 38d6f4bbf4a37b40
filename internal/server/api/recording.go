package api

import (
	"context"
	"io"
	"net/http"

	"github.com/mapek-project/mapek/internal/events"
	"github.com/mapek-project/mapek/knowledge"
)

const jsonLines = "application/x-ndjson"

func (s *Server) getRecording(w http.ResponseWriter, r *http.Request) {
	s.stream(w, r, jsonLines, s.live.Export)
}

func (s *Server) getEvents(w http.ResponseWriter, r *http.Request) {
	s.stream(w, r, jsonLines, s.writeEvents)
}

func (s *Server) getBackup(w http.ResponseWriter, r *http.Request) {
	s.stream(w, r, "application/gzip", s.console.Backup)
}

// writeEvents gives each event the log's time, which is the one that the rules ran on. An earlier
// stamp of its own goes beside that, so that a replay can tell what had been delayed.
func (s *Server) writeEvents(ctx context.Context, w io.Writer) error {
	lines := events.NewWriter(w)
	for record, err := range s.live.Inputs(ctx, 0) {
		if err != nil {
			return err
		}
		if batch, ok := record.Body.(*knowledge.Events); ok {
			for _, event := range batch.Batch {
				if stamp := event.Stamp(); stamp.Before(record.Time) {
					event.SensorTime = stamp
				}
				event.Time = record.Time
				if err := lines.Write(event); err != nil {
					return err
				}
			}
		}
	}
	return lines.Close()
}

func (s *Server) stream(
	w http.ResponseWriter, r *http.Request, mediaType string, write func(context.Context, io.Writer) error,
) {
	s.recordings.makeRoom(r.Context())
	s.readWholeLog(w, r, s.recordings.turns, func() {
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		body := &recordingBody{recordings: s.recordings, response: w}
		switch err := write(r.Context(), body); {
		case err == nil:
		case !body.begun:
			refuse(w, http.StatusServiceUnavailable, err)
		default:
			s.logger.Warn().Err(err).Str("path", r.URL.Path).Msg("a copy of the log was cut short")
			panic(http.ErrAbortHandler) // so that a part cannot pass for the whole
		}
	})
}
