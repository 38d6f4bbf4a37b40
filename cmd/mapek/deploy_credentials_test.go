package main

import (
	"crypto/x509"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mapek-project/mapek/internal/testkit/certtest"
)

// guardedNATS is a real server that admits only some clients, with a site whose loops try to get in.
type guardedNATS struct {
	*site
	url string
}

func startGuardedNATS(t *testing.T, guard *server.Options) guardedNATS {
	t.Helper()
	guard.Host, guard.Port, guard.NoSigs = "127.0.0.1", server.RANDOM_PORT, true
	guard.JetStream, guard.StoreDir = true, t.TempDir()
	guard.AuthTimeout, guard.TLSTimeout = deployPatience.Seconds(), deployPatience.Seconds()
	node, err := server.NewServer(guard)
	require.NoError(t, err)
	node.Start()
	t.Cleanup(node.WaitForShutdown)
	t.Cleanup(node.Shutdown)
	require.True(t, node.ReadyForConnections(time.Minute))
	return guardedNATS{newSite(t), node.ClientURL()}
}

// natsFiles holds the texts of files, by the end of the name of the variable that is to name each.
type natsFiles map[string]string

func (g guardedNATS) join(files natsFiles) *service {
	var env []string
	for name, text := range files {
		env = append(env, "MAPEK_NATS_"+name+"="+put(g.tb, g.folder, name, text))
	}
	return g.run("data", env, "--nats", g.url)
}

// admits checks that a loop gets in, and acts.
func (g guardedNATS) admits(files natsFiles) {
	g.tb.Helper()
	process := g.join(files).ready()
	g.drain(process)
	process.stop()
}

// refuses checks that a loop exits, says why, and shows no line of the files.
func (g guardedNATS) refuses(files natsFiles, why string) {
	g.tb.Helper()
	process := g.join(files)
	require.EqualError(g.tb, process.cmd.Wait(), "exit status 2")
	assert.Contains(g.tb, process.log(), why)
	for _, text := range files {
		for line := range strings.Lines(text) {
			if len(line) > 10 {
				assert.NotContains(g.tb, process.log(), strings.TrimSpace(line))
			}
		}
	}
}

func TestRunGetsIntoNATSWithAToken(t *testing.T) {
	t.Parallel()
	guarded := startGuardedNATS(t, &server.Options{Authorization: natsPassword})
	guarded.refuses(nil, "Authorization Violation")
	guarded.refuses(natsFiles{"TOKEN_FILE": "another-token\n"}, "Authorization Violation")
	guarded.admits(natsFiles{"TOKEN_FILE": natsPassword + "\n"})
}

func TestRunGetsIntoNATSWithACredentialsFile(t *testing.T) {
	t.Parallel()
	options, later := new(server.Options), time.Now().Add(time.Hour)
	credentials := trustAnOperator(t, options)
	foreign := trustAnOperator(t, new(server.Options))
	withoutSeed, _, _ := strings.Cut(credentials(later), "***")
	guarded := startGuardedNATS(t, options)

	guarded.refuses(nil, "Authorization Violation")
	guarded.refuses(natsFiles{"CREDS": foreign(later)}, "Authorization Violation")
	guarded.refuses(natsFiles{"CREDS": credentials(time.Now().Add(-time.Minute))}, "Authorization Violation")
	guarded.refuses(natsFiles{"CREDS": withoutSeed}, "no nkey seed found")
	guarded.admits(natsFiles{"CREDS": credentials(later)})
}

func TestRunGetsIntoNATSWithAClientCertificate(t *testing.T) {
	t.Parallel()
	trusted, stranger, folder := certtest.NewAuthority(t), certtest.NewAuthority(t), t.TempDir()
	certificate, key := trusted.Issue(&x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	config, err := server.GenTLSConfig(&server.TLSConfigOpts{
		CertFile: put(t, folder, "cert.pem", certificate),
		KeyFile:  put(t, folder, "key.pem", key),
		CaFile:   put(t, folder, "ca.pem", trusted.PEM),
		Verify:   true,
	})
	require.NoError(t, err)
	guarded := startGuardedNATS(t, &server.Options{TLSConfig: config, TLSVerify: true})
	client := func(signer *certtest.Authority, validFor time.Duration) natsFiles {
		certificate, key := signer.Issue(&x509.Certificate{NotAfter: time.Now().Add(validFor)})
		return natsFiles{"CA": trusted.PEM, "CERT": certificate, "KEY": key}
	}
	good := client(trusted, time.Hour)

	// The client hears the reason, or only that the server has hung up, whichever comes first.
	const turnedAway = "remote"
	guarded.refuses(natsFiles{"CA": trusted.PEM}, turnedAway)
	guarded.refuses(client(stranger, time.Hour), turnedAway)
	guarded.refuses(client(trusted, -time.Minute), turnedAway)
	guarded.refuses(natsFiles{"CA": stranger.PEM, "CERT": good["CERT"], "KEY": good["KEY"]}, "unknown authority")
	guarded.refuses(natsFiles{"CA": trusted.PEM, "CERT": good["CERT"], "KEY": key}, "private key does not match")
	guarded.refuses(natsFiles{"CA": trusted.PEM, "CERT": good["CERT"]}, "MAPEK_NATS_CERT goes with MAPEK_NATS_KEY")
	guarded.admits(good)
}

// trustAnOperator has a server admit only the users of one account, and returns
// a function that writes the credentials of such a user.
func trustAnOperator(t *testing.T, options *server.Options) func(expires time.Time) string {
	create := func(kind nkeys.PrefixByte) (nkeys.KeyPair, string) {
		pair, err := nkeys.CreatePair(kind)
		require.NoError(t, err)
		public, err := pair.PublicKey()
		require.NoError(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, issuer nkeys.KeyPair) string {
		signed, err := claims.Encode(issuer)
		require.NoError(t, err)
		return signed
	}
	operator, operatorID := create(nkeys.PrefixByteOperator)
	_, systemID := create(nkeys.PrefixByteAccount)
	account, accountID := create(nkeys.PrefixByteAccount)
	user, userID := create(nkeys.PrefixByteUser)

	grant, accounts := jwt.NewAccountClaims(accountID), new(server.MemAccResolver)
	grant.Limits.JetStreamLimits = jwt.JetStreamLimits{DiskStorage: jwt.NoLimit, MemoryStorage: jwt.NoLimit, Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
	require.NoError(t, accounts.Store(accountID, sign(grant, operator)))
	require.NoError(t, accounts.Store(systemID, sign(jwt.NewAccountClaims(systemID), operator)))
	options.TrustedKeys, options.SystemAccount, options.AccountResolver = []string{operatorID}, systemID, accounts

	seed, err := user.Seed()
	require.NoError(t, err)
	return func(expires time.Time) string {
		claims := jwt.NewUserClaims(userID)
		claims.Expires = expires.Unix()
		file, err := jwt.FormatUserConfig(sign(claims, account), seed)
		require.NoError(t, err)
		return string(file)
	}
}
