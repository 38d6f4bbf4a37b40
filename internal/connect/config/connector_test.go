package config

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/manual"
)

func TestThePagesShowEveryKindOfSensorAndEffector(t *testing.T) {
	kinds := map[string]bool{}
	for _, page := range []string{"sensors.md", "effectors.md"} {
		for _, example := range manual.Read(t, "docs/reference/"+page).Examples("yaml") {
			if strings.HasPrefix(example, "version:") { // a rule file
				continue
			}
			config, err := Parse(page, []byte(example))
			require.NoError(t, err)
			for _, sensor := range config.Sensors {
				kinds[fmt.Sprintf("%T", sensor.Source)] = true
			}
			for _, effector := range config.Effectors {
				kinds[fmt.Sprintf("%T", effector.Means)] = true
			}
		}
	}
	assert.Len(t, kinds, 9)
}

func TestMistakesInSensorsAndEffectorsAreNamedWithoutTheirSecrets(t *testing.T) {
	const effector, sensor = "effectors: [{name: e, actions: [a], %s}]", "sensors: [{name: s, %s}]"
	for _, c := range [][3]string{
		{effector, `webhook: {url: "http://h", token: s3cret}`, "say where the secret is"},
		{effector, `webhook: {url: "http://h", headers: {Authorization: Bearer s3cret}}`, "say where the secret is"},
		{effector, `webhook: {url: "http://h", headers: "X-Key: s3cret"}`, "headers must be"},
		{effector, `webhook: {url: "http://h/${KEY}"}`, "nothing is filled in here"},
		{effector, `webhook: {url: "http://h", user: me}`, "user and password go together"},
		{effector, `webhook: {url: "http://h"}, command: {run: [x]}`, "can have only one"},
		{effector, `nats: {url: "me:s3cret@h", subject: a}`, "starts with nats://"},
		{effector, `nats: {url: "nats://h", subject: "a.*"}`, "no spaces or wildcards"},
		{effector, `command: {run: ["wake h1"]}`, "no shell to split"},
		{effector, `command: {run: ["${action}"]}`, "must be a fixed one"},
		{effector, `command: {run: [x, "--${subject}"]}`, "could choose the option"},
		{effector, `command: {run: [sudo, /bin/bash, -ec, "wake ${subject}"]}`, "as code"},
		{effector, `command: {run: [x, "${subjcet}"]}`, `try "subject"`},
		{effector, `ssh: {host: "me@h", user: u, key: {env: K}, known_hosts: k, script: s}`, "keys of their own"},
		{effector, `ssh: {host: h, user: u, key: {env: K}, known_hosts: k}`, "needs one of the keys script, run"},
		{effector, `ssh: {host: h, user: u, key: {env: K}, known_hosts: k, script: s, run: [x]}`, "can have only one"},
		{effector, `ssh: {host: h, user: u, key: {env: K}, known_hosts: k, run: [x], args: [y]}`, "args goes with script"},
		{effector, `ssh: {host: h, user: u, key: {env: K}, known_hosts: k, run: ["x y"]}`, "no shell to split"},
		{effector, `ssh: {host: h, user: u, key: {env: K}, known_hosts: k, run: [sh, -c, "x ${subject}"]}`, "as code"},
		{sensor, `log: {path: a, every: 1ms}`, "at least 100ms"},
		{sensor, `log: {path: "*.log"}`, "names one file"},
		{sensor, `metrics: {url: "http://h", read: [{metric: m, type: t}]}`, "needs a subject"},
		{sensor, `metrics: {url: "http://h", subject: h, read: [{metric: "rate(m)", type: t}]}`, "not a query"},
		{sensor, `command: {run: [x], subject: h}`, "need a type"},
	} {
		_, err := Parse("c.yaml", fmt.Appendf(nil, c[0], c[1]))
		require.ErrorContains(t, err, c[2])
		assert.NotContains(t, fmt.Sprintf("%#v", err), "s3cret")
	}
}
