package manual

import (
	"bytes"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/mapek-project/mapek/internal/testkit/testenv"
)

// Page is one Markdown file.
type Page struct {
	// Path is from the repository's root, with slashes.
	Path   string
	Blocks []Block
	// Quoted is all other code: that within a sentence or a table, and indented blocks.
	Quoted []string
	// Links are the targets of links and images, and Anchors what a link may name after its #.
	Links, Anchors []string
}

// Block is a fenced block of code.
type Block struct {
	Language string
	// Marks are the words after the language.
	Marks []string
	Text  string
	Line  int
}

// Is says whether the block has a mark.
func (b Block) Is(mark string) bool { return slices.Contains(b.Marks, mark) }

var nameComment = regexp.MustCompile(`^# ([\w./-]+\.yaml)\n`)

// File is the name under which a reader saves the block, if any: from a mark file=NAME, or a first line # NAME.
func (b Block) File() string {
	for _, mark := range b.Marks {
		if name, ok := strings.CutPrefix(mark, "file="); ok {
			return name
		}
	}
	if comment := nameComment.FindStringSubmatch(b.Text); comment != nil {
		return comment[1]
	}
	return ""
}

// Examples returns the texts of the page's blocks in one language, but for those marked not-run.
func (p Page) Examples(language string) []string {
	var texts []string
	for _, block := range p.Blocks {
		if block.Language == language && !block.Is("not-run") {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// Pages reads the Markdown files at the root, and in and below docs, deploy and examples.
func Pages(tb testing.TB) []Page {
	tb.Helper()
	var pages []Page
	require.NoError(tb, fs.WalkDir(os.DirFS(testenv.Root()), ".", func(name string, entry fs.DirEntry, err error) error {
		top, _, _ := strings.Cut(name, "/")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !slices.Contains([]string{".", "docs", "deploy", "examples"}, top):
			return fs.SkipDir
		case path.Ext(name) == ".md":
			pages = append(pages, Read(tb, name))
		}
		return nil
	}))
	return pages
}

// Read reads the page at a path from the repository's root.
func Read(tb testing.TB, name string) Page {
	tb.Helper()
	source, err := fs.ReadFile(os.DirFS(testenv.Root()), name)
	require.NoError(tb, err)
	source = bytes.ReplaceAll(source, []byte("\r\n"), []byte("\n"))
	page := Page{Path: name}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	require.NoError(tb, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			page.add(node, source)
		}
		return ast.WalkContinue, nil
	}))
	return page
}

var notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)

func (p *Page) add(node ast.Node, source []byte) {
	switch node := node.(type) {
	case *ast.FencedCodeBlock:
		block := Block{Language: string(node.Language(source)), Text: string(node.Lines().Value(source))}
		if node.Info != nil {
			block.Marks = strings.Fields(string(node.Info.Value(source)))[1:]
			block.Line = 1 + bytes.Count(source[:node.Info.Segment.Start], []byte("\n"))
		}
		p.Blocks = append(p.Blocks, block)
	case *ast.CodeBlock:
		p.Quoted = append(p.Quoted, string(node.Lines().Value(source)))
	case *ast.CodeSpan:
		p.Quoted = append(p.Quoted, plainText(node, source))
	case *ast.Link:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.Image:
		p.Links = append(p.Links, string(node.Destination))
	case *ast.Heading: // named as GitHub names it
		title := notInAnchors.ReplaceAllString(strings.ToLower(plainText(node, source)), "")
		p.Anchors = append(p.Anchors, strings.ReplaceAll(title, " ", "-"))
	}
}

func plainText(node ast.Node, source []byte) string {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	var all strings.Builder
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all.WriteString(plainText(child, source))
	}
	return all.String()
}
