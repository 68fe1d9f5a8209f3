package postgres

import (
	"bytes"
	"io"
	"net"
	"net/url"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rssrun/rssrun/internal/testing/pgtest"
	"github.com/rssrun/rssrun/journal"
)

// A lossyProxy cuts one connection in place of passing on the answer that holds a command tag.
type lossyProxy struct {
	url string
	tag atomic.Pointer[string]
}

func newLossyProxy(t *testing.T, database string) *lossyProxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	expect(t, err, nil)
	t.Cleanup(func() { listener.Close() })
	address, _ := url.Parse(database)
	upstream := address.Host
	address.Host, address.RawQuery = listener.Addr().String(), "sslmode=disable"
	p := &lossyProxy{url: address.String()}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.relay(client, upstream)
		}
	}()
	return p
}

func (p *lossyProxy) relay(client net.Conn, upstream string) {
	defer client.Close()
	server, err := net.Dial("tcp", upstream)
	if err != nil {
		return
	}
	defer server.Close()
	go func() { _, _ = io.Copy(server, client) }()
	for answer := make([]byte, 1<<16); ; {
		n, err := server.Read(answer)
		if tag := p.tag.Load(); err != nil || tag != nil && bytes.Contains(answer[:n], []byte(*tag)) && p.tag.CompareAndSwap(tag, nil) {
			return
		}
		_, _ = client.Write(answer[:n])
	}
}

func TestAWriteWhoseAnswerIsLostHappensOnce(t *testing.T) {
	proxy, ctx := newLossyProxy(t, pgtest.Database(t)), t.Context()
	store := connect(t, proxy.url, leaseTerm)
	create(t, store, "other")
	lose := func(tag string, write func() error) {
		t.Helper()
		proxy.tag.Store(&tag)
		expect(t, write(), nil)
		if proxy.tag.Load() != nil {
			t.Fatal("no answer was lost")
		}
	}
	var lease journal.Lease
	lose("INSERT 0 1", func() error { lease = create(t, store, "a"); return nil })
	lose("INSERT 0 1", func() error { return store.Append(ctx, lease, record(2)) })
	lose("SELECT 1", func() error { return store.Signal(ctx, "a", []byte("hello")) })
	expect(t, store.Release(ctx, lease), nil)
	lose("SELECT 1", func() (err error) { lease, err = store.Claim(ctx, "a"); return err })

	records, _ := store.Read(ctx, "a", 0, 10)
	signals, _ := store.Signals(ctx, "a")
	if len(records) != 2 || len(signals) != 1 || lease.Token != 2 {
		t.Errorf("got %d records, %d signals and token %d", len(records), len(signals), lease.Token)
	}
	lose("DELETE 1", func() error { return store.Remove(ctx, lease) })
}

func TestADriverRidesOutACrashOfTheDatabase(t *testing.T) {
	if testing.Short() {
		t.Skip("starts a cluster")
	}
	t.Parallel()
	cluster := pgtest.NewCluster(t)
	store := connect(t, cluster.URL, time.Minute)
	lease := create(t, store, "a")
	cluster.Crash()
	appended := make(chan error, 1)
	go func() { appended <- store.Append(t.Context(), lease, record(2)) }()
	cluster.Start()
	expect(t, <-appended, nil)
	expect(t, store.Append(t.Context(), lease, record(3)), nil)
}
