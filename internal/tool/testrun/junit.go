package testrun

import (
	"cmp"
	"encoding/xml"
	"strings"
)

type junitTotals struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
}

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitTotals
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name string `xml:"name,attr"`
	junitTotals
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// JUnit returns the report as JUnit XML, with a suite for each file.
func (r *Report) JUnit() ([]byte, error) {
	var all junitSuites
	for _, result := range r.Tests {
		test := junitCase{Name: result.Name, File: result.File, Line: result.Line, Output: result.Details()}
		if !result.Passed {
			first := result.Failures[0]
			test.Failure = &junitProblem{cmp.Or(first.Message, "expected "+first.Expected), test.Output}
			test.Output = ""
		}
		all.add(test)
	}
	for _, file := range r.Unusable {
		first, _, _ := strings.Cut(file.Error, "\n")
		all.add(junitCase{Name: "load", File: file.File, Error: &junitProblem{first, file.Error}})
	}
	text, err := xml.MarshalIndent(all, "", "  ")
	return []byte(xml.Header + string(text) + "\n"), err
}

func (s *junitSuites) add(test junitCase) {
	if len(s.Suites) == 0 || s.Suites[len(s.Suites)-1].Name != test.File {
		s.Suites = append(s.Suites, &junitSuite{Name: test.File})
	}
	suite := s.Suites[len(s.Suites)-1]
	test.Class = test.File
	suite.Cases = append(suite.Cases, test)
	for _, totals := range []*junitTotals{&s.junitTotals, &suite.junitTotals} {
		totals.Tests++
		if test.Failure != nil {
			totals.Failures++
		}
		if test.Error != nil {
			totals.Errors++
		}
	}
}
