// Package pgtest gives tests a real PostgreSQL. Without one they are skipped,
// or fail if RSSRUN_TEST_REQUIRE_ALL=1.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/rssrun/rssrun/internal/testing/need"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Database returns the URL of a new, empty database on the server that
// RSSRUN_TEST_POSTGRES names. It is dropped when the test ends.
func Database(t testing.TB) string {
	t.Helper()
	server := os.Getenv("RSSRUN_TEST_POSTGRES")
	if server == "" {
		need.Missing(t, "needs PostgreSQL: set RSSRUN_TEST_POSTGRES to the URL of a server for tests, as .ci/postgres does")
	}
	address, err := url.Parse(server)
	check(t, err)
	name := "rssrun_test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, "DROP DATABASE "+name+" WITH (FORCE)") })
	address.Path = "/" + name
	return address.String()
}

// Exec runs a statement, and scans its first row if there is anywhere to put it.
func Exec(t testing.TB, url, statement string, into ...any) {
	t.Helper()
	ctx := context.Background() // the test's own has ended by the time of its clean-up
	conn, err := pgx.Connect(ctx, url)
	check(t, err)
	defer conn.Close(ctx)
	if len(into) > 0 {
		err = conn.QueryRow(ctx, statement).Scan(into...)
	} else {
		_, err = conn.Exec(ctx, statement)
	}
	check(t, err)
}

// A Cluster is a server of one test's own, which it can crash.
type Cluster struct {
	URL string

	t        testing.TB
	bin, dir string
	port     int
}

// NewCluster starts a server on loopback that lasts as long as the test.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	initdb, err := exec.LookPath("initdb")
	if debian, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); err != nil && len(debian) > 0 {
		initdb = debian[len(debian)-1]
	} else if err != nil {
		need.Missing(t, "needs PostgreSQL: put initdb and pg_ctl on PATH")
	}
	dir, err := os.MkdirTemp("", "pgtest") // another user cannot enter t.TempDir
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	c := &Cluster{t: t, bin: filepath.Dir(initdb), dir: dir, port: listener.Addr().(*net.TCPAddr).Port}
	defer listener.Close()

	password := rand.Text()
	c.URL = fmt.Sprintf("postgres://rssrun:%s@127.0.0.1:%d/postgres?sslmode=disable", password, c.port)
	check(t, os.WriteFile(filepath.Join(dir, "password"), []byte(password), 0o600))
	if os.Getuid() == 0 {
		check(t, exec.Command("chown", "-R", "nobody", dir).Run())
	}
	check(t, c.run("initdb", "-U", "rssrun", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C", "--no-sync"))
	t.Cleanup(func() { _ = c.run("pg_ctl", "stop", "-m", "immediate") })
	check(t, listener.Close()) // only now, or another test could take the port
	c.Start()
	return c
}

// Start starts the server again after [Cluster.Crash].
func (c *Cluster) Start() {
	c.t.Helper()
	check(c.t, c.run("pg_ctl", "start", "-l", "log", "-o", fmt.Sprintf("-c listen_addresses=127.0.0.1 -c port=%d -c unix_socket_directories=", c.port)))
}

// Crash stops the server with no checkpoint and no goodbye.
func (c *Cluster) Crash() {
	c.t.Helper()
	check(c.t, c.run("pg_ctl", "stop", "-m", "immediate"))
}

func (c *Cluster) run(program string, args ...string) error {
	args = append([]string{filepath.Join(c.bin, program), "-D", "data"}, args...)
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root
		args = append([]string{"runuser", "-u", "nobody", "--"}, args...)
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir = c.dir
	if output, err := command.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}
