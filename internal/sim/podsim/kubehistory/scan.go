package kubehistory

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/go-faster/jx"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/mapek-project/mapek/internal/base/textfile"
)

const (
	bufferSize = 64 << 10
	maxObjects = 1_000_000
	// maxYAML is in bytes. Unlike JSON, YAML is parsed in memory, where it takes thirty times its size.
	maxYAML = 32 << 20
	// maxNesting allows for an array of lists of objects.
	maxNesting = 3
)

// The kinds of object that are read. Others are passed over.
const (
	kindNode   = "Node"
	kindPod    = "Pod"
	kindBudget = "PodDisruptionBudget"
	kindClaim  = "PersistentVolumeClaim"
	kindVolume = "PersistentVolume"
)

// Object is an API object with only the fields that a simulation needs. Its JSON may lack the kind.
type Object struct {
	Kind string
	JSON []byte
}

// Scan calls each for every object of some JSON: objects, lists of them, or several of either one
// after another. The next call reuses the object's JSON. No error quotes a value of the text.
func Scan(text io.Reader, each func(Object) error) error {
	s := scanner{json: jx.Decode(text, bufferSize), each: each}
	for s.json.Next() != jx.Invalid {
		if err := s.value("", 1); err != nil {
			return s.explain(err)
		}
	}
	if err := s.json.Skip(); err != io.EOF { //nolint:errorlint // a wrapped EOF is a value that is cut short
		return s.explain(err)
	}
	return nil
}

type scanner struct {
	json    *jx.Decoder
	each    func(Object) error
	objects int
	// refusal is an error that is not about the JSON's syntax.
	refusal error
}

func (s *scanner) refuse(err error) error {
	s.refusal = err
	return err
}

func (s *scanner) explain(err error) error {
	switch {
	case s.refusal != nil:
		err = s.refusal
	case errors.Is(err, errHugeQuantity):
		err = errHugeQuantity
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = errors.New("the text is cut short")
	default:
		err = errors.New("it is not valid JSON")
	}
	return fmt.Errorf("object %d: %w", s.objects+1, err)
}

// value reads an object, a list or an array. The items of a typed list have no kind but the list's.
func (s *scanner) value(itemKind string, depth int) error {
	switch kind := s.json.Next(); {
	case depth > 2*maxNesting:
		return s.refuse(errors.New("lists are nested too deeply"))
	case kind == jx.Object:
		return s.object(itemKind, depth)
	case kind == jx.Array:
		return s.json.Arr(func(*jx.Decoder) error { return s.value(itemKind, depth+1) })
	case kind == jx.Null || kind == jx.Invalid:
		return s.json.Skip()
	default:
		return s.refuse(fmt.Errorf("a %s stands where an object should", kind))
	}
}

func (s *scanner) object(kind string, depth int) error {
	kept := jx.GetEncoder()
	defer jx.PutEncoder(kept)
	isList := false
	kept.ObjStart()
	err := s.json.ObjBytes(func(_ *jx.Decoder, name []byte) (err error) {
		switch string(name) {
		case "kind":
			kind, err = s.json.Str()
			return err
		case "items":
			isList = true
			return s.value(strings.TrimSuffix(kind, "List"), depth+1)
		default:
			return keptFields.copyMember(name, s.json, kept)
		}
	})
	if err != nil || isList {
		return err
	}
	kept.ObjEnd()
	if s.objects == maxObjects {
		return s.refuse(fmt.Errorf("there are more than the limit of %d objects", maxObjects))
	}
	if kind == "" {
		kind = kindByFields(kept.Bytes())
	}
	if err := s.each(Object{Kind: kind, JSON: kept.Bytes()}); err != nil {
		return s.refuse(err)
	}
	s.objects++
	return nil
}

// kindByFields tells the kind of an item whose list names it only afterwards, as after jq --sort-keys.
func kindByFields(object []byte) string {
	var has struct{ Spec, Status map[string]json.RawMessage }
	_ = json.Unmarshal(object, &has) // what is no such object has none of the fields
	switch {
	case has.Spec["containers"] != nil:
		return kindPod
	case has.Status["allocatable"] != nil:
		return kindNode
	case has.Spec["minAvailable"] != nil || has.Spec["maxUnavailable"] != nil:
		return kindBudget
	case has.Spec["accessModes"] != nil && has.Spec["resources"] != nil:
		return kindClaim
	case has.Spec["accessModes"] != nil:
		return kindVolume
	default:
		return ""
	}
}

// withText opens a file, which may be gzipped. Its errors name the file.
func withText(path string, read func(*bufio.Reader) error) error {
	return textfile.With(path, func(text io.Reader) error {
		if err := read(bufio.NewReaderSize(textfile.WithLF(text), bufferSize)); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return nil
	})
}

// scanFile is [Scan] for a file of JSON or YAML.
func scanFile(path string, each func(Object) error) error {
	return withText(path, func(text *bufio.Reader) error {
		head, _ := text.Peek(headSize) // a short file has a short head
		if startsJSON.Match(head) {
			return Scan(text, each)
		}
		converted, err := yamlToJSON(text)
		if err != nil {
			return err
		}
		return Scan(converted, each)
	})
}

var yamlLine = regexp.MustCompile(`line \d+`)

// yamlToJSON converts each document. Of the parser's errors it keeps only the line, as they may quote a value.
func yamlToJSON(text io.Reader) (io.Reader, error) {
	whole, err := io.ReadAll(io.LimitReader(text, maxYAML+1))
	if err != nil {
		return nil, err
	}
	if len(whole) > maxYAML {
		return nil, fmt.Errorf("YAML is read up to %d MB: save it with -o json, which may have any size", maxYAML>>20)
	}
	var converted bytes.Buffer
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(whole))
	for number := 1; ; number++ {
		var document json.RawMessage
		err := documents.Decode(&document)
		if errors.Is(err, io.EOF) {
			return &converted, nil
		}
		if err != nil {
			line := cmp.Or(yamlLine.FindString(err.Error()), "a line")
			return nil, fmt.Errorf("%s of document %d is not valid YAML; "+
				"if it joins several outputs, put a line of --- between them", line, number)
		}
		converted.Write(document)
	}
}
