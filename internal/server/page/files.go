// Package page is the operator's page, which docs/reference/page.md describes: its files, and the content
// that its script asks for.
//
// The files in static are plain JavaScript modules with JSDoc types, and have no build step. The
// Content-Security-Policy allows no inline script or style and no other origin. With Trusted Types it leaves
// one way to parse markup, which is for the chart that the server draws as SVG.
//
// The tests need chromium on the path, and -short skips them. pictures_test.go takes screenshots.
package page

import (
	"cmp"
	"embed"
	"net/http"
	"path"

	"github.com/mapek-project/mapek/internal/base/chart"
)

//go:embed static
var files embed.FS

// policy lets the page load and call its own origin only. Trusted Types leave its script one way
// to turn text into markup, which chart.js keeps for the server's drawing.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types chart"

// mediaTypes are stated, since a browser runs no module that the system's own table mistakes.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8", ".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml",
}

// ServeFile answers with the file in the path's {file} or, if it has none, with the page itself.
func ServeFile(w http.ResponseWriter, r *http.Request) {
	name := cmp.Or(r.PathValue("file"), "index.html")
	content, err := read(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mediaTypes[path.Ext(name)])
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-cache") // so that an upgrade takes only a reload

	_, _ = w.Write(content) // it fails only if the client has gone
}

func read(name string) ([]byte, error) {
	if name == "chart.css" {
		return []byte(chart.Style()), nil
	}
	return files.ReadFile("static/" + name)
}
