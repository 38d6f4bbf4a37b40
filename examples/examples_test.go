package examples_test

import (
	"testing"

	"github.com/mapek-project/mapek/rules/ruletest"
)

func TestExamples(t *testing.T) { ruletest.Run(t, ".") }
