package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/mapek-project/mapek/internal/base/humantext"
)

func addJSONFlag(cmd *cobra.Command, asJSON *bool) {
	cmd.Flags().BoolVar(asJSON, "json", false, "print the result as one JSON object")
}

// printResult prints for people, or with --json, one object on one line.
func printResult(cmd *cobra.Command, asJSON bool, result any, writeText func(io.Writer) error) error {
	if !asJSON {
		return writeText(cmd.OutOrStdout())
	}
	return writeJSON(cmd.OutOrStdout(), result)
}

func writeJSON(w io.Writer, result any) error {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // conditions are full of < and &
	return encoder.Encode(result)
}

// answer is a result that can show itself to people.
type answer interface{ WriteText(io.Writer) error }

func printAnswer(cmd *cobra.Command, asJSON bool, result answer) error {
	return printResult(cmd, asJSON, result, result.WriteText)
}

func warn(cmd *cobra.Command, warnings ...string) {
	for _, warning := range warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "warning:", humantext.Printable(warning))
	}
}

func isTerminal(w io.Writer) bool {
	file, ok := fileBehind(w)
	return ok && term.IsTerminal(int(file.Fd()))
}

func fileBehind(w io.Writer) (*os.File, bool) {
	if escaping, ok := w.(*escaper); ok {
		w = escaping.out
	}
	file, ok := w.(*os.File)
	return file, ok
}

// savePage writes the page of --report, and says so.
func savePage(cmd *cobra.Command, path string, page []byte) error {
	if err := os.WriteFile(path, page, 0o666); err != nil {
		return err
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "wrote", path)
	return nil
}
