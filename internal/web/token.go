package web

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"github.com/mapek-project/mapek/internal/textfile"
)

const maxTokenFile = 4 << 10

// TokenFrom returns the token in a file. If there is no such file, it generates one that only
// its owner can read.
func TokenFrom(path string) (string, error) {
	if err := generateToken(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("generate a token in the data folder: %w", err)
	}
	text, err := textfile.Read(path, maxTokenFile)
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(text))
	if token == "" {
		return "", fmt.Errorf("%s is empty: delete it to have a new token generated", path)
	}
	return token, nil
}

func generateToken(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, rand.Text())
	return errors.Join(err, file.Sync(), file.Close())
}

func (s *Server) authorize(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		given = strings.TrimSpace(given)
		if !strings.EqualFold(scheme, "Bearer") || given == "" || subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) != 1 {
			w.Header().Set("WWW-Authenticate", `Bearer realm="mapek"`)
			refuse(w, http.StatusUnauthorized, errors.New(
				"send the header Authorization: Bearer TOKEN, with MAPEK_TOKEN or else the data folder's file token"))
			return
		}
		next.ServeHTTP(w, r)
	})
}
