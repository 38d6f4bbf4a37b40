package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/spf13/cobra"

	"github.com/mapek-project/mapek/internal/base/textfile"
	"github.com/mapek-project/mapek/internal/base/yamlfile"
)

// outputFlags are the flags, of any command, that name a file to write.
var outputFlags = []string{"actions", "decisions", "junit", "record", "report"}

// outputFile is a file that a command is about to write.
type outputFile struct {
	// label is how the command line gave it, such as "--report day.html".
	label string
	path  string
	info  fs.FileInfo
	isNew bool
}

// refuseOverwrite fails if the command would write over one of its inputs, a recording or a backup, or
// write two outputs to one file. The outputs are the command's [outputFlags] and outputArgs. An input that is a
// folder stands for every file below it.
//
// Files are compared by identity, so links and other spellings of a path make no difference.
func refuseOverwrite(cmd *cobra.Command, inputs []string, outputArgs ...string) error {
	var outputs outputFiles
	defer outputs.removePlaceholders()
	for _, name := range outputFlags {
		if flag := cmd.Flag(name); flag != nil {
			outputs.add("--"+name+" "+flag.Value.String(), flag.Value.String())
		}
	}
	for _, path := range outputArgs {
		outputs.add(path, path)
	}
	if err := outputs.checkInputs(inputs); err != nil {
		return err
	}
	if err := outputs.checkLogCopies(); err != nil {
		return err
	}
	if stdout, ok := fileBehind(cmd.OutOrStdout()); ok {
		if info, err := stdout.Stat(); err == nil {
			outputs.files = append(outputs.files, outputFile{label: "standard output", info: info})
		}
	}
	return outputs.checkDistinct()
}

// ruleInputs returns the files at some paths of rules. Of a folder these are only its YAML files,
// so that a report may be kept beside them.
func ruleInputs(paths ...string) []string {
	var files []string
	for _, path := range paths {
		inFolder, err := yamlfile.In(path)
		if err != nil {
			inFolder = []string{path}
		}
		files = append(files, inFolder...)
	}
	return files
}

type outputFiles struct {
	files []outputFile
	// placeholders are empty files, made because an output that does not exist has no identity.
	placeholders []string
}

// add passes over a device or a pipe, where nothing can be lost, and over a path that cannot be
// written, which the command reports when it tries.
func (o *outputFiles) add(label, path string) {
	if path == "" {
		return
	}
	info, err := os.Stat(path)
	isNew := errors.Is(err, fs.ErrNotExist)
	if isNew {
		info, err = o.makePlaceholder(path)
	}
	if err == nil && info.Mode().IsRegular() {
		o.files = append(o.files, outputFile{label, path, info, isNew})
	}
}

func (o *outputFiles) makePlaceholder(path string) (fs.FileInfo, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // nothing was written
	// The path may be a link to a file that did not exist. The link must stay.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	o.placeholders = append(o.placeholders, target)
	return file.Stat()
}

func (o *outputFiles) removePlaceholders() {
	for _, path := range o.placeholders {
		_ = os.Remove(path) // the command writes this file next
	}
}

func (o *outputFiles) checkDistinct() error {
	for i, output := range o.files {
		for _, earlier := range o.files[:i] {
			if os.SameFile(earlier.info, output.info) {
				return fmt.Errorf("%s and %s are the same file: give each its own", earlier.label, output.label)
			}
		}
	}
	return nil
}

func (o *outputFiles) checkInputs(inputs []string) error {
	for _, output := range o.files {
		if output.isNew {
			continue
		}
		for _, input := range inputs {
			if path, found := findFile(input, output.info); found {
				return fmt.Errorf("%s would overwrite %s, an input of this command: name another file", output.label, path)
			}
		}
	}
	return nil
}

// logCopyHeading is how the first line of a recording or a backup begins.
var logCopyHeading = regexp.MustCompile(`^\{"kind":"mapek (recording|backup)"`)

// checkLogCopies protects the files that cannot be made again once the log has been trimmed.
func (o *outputFiles) checkLogCopies() error {
	for _, output := range o.files {
		if match := logCopyHeading.FindSubmatch(textfile.Head(output.path, 64)); match != nil {
			return fmt.Errorf("%s would overwrite a %s of a loop: name another file", output.label, match[1])
		}
	}
	return nil
}

// findFile looks for a file at a path or below it. Below it, it follows no link to a folder.
func findFile(root string, wanted fs.FileInfo) (path string, found bool) {
	isWanted := func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, wanted)
	}
	if root == "" || isWanted(root) {
		return root, root != ""
	}
	// The separator makes the walk enter a root that is itself a link.
	_ = filepath.WalkDir(root+string(filepath.Separator), func(below string, _ fs.DirEntry, _ error) error {
		if !isWanted(below) {
			return nil // whoever reads the input reports what cannot be read
		}
		path, found = below, true
		return fs.SkipAll
	})
	return path, found
}
