//go:build linux

package endtoend

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

// standIn makes a mock answer for one vendor's host and path, and returns the
// variables that lead a program to it. The proxy connects to nothing else, and
// any other host or path fails the test.
func standIn(t *testing.T, hostname, path, mockURL string) (env []string) {
	mock, err := url.Parse(mockURL)
	if err != nil {
		t.Fatal(err)
	}
	mock.Path = ""
	forward := httputil.NewSingleHostReverseProxy(mock)
	front := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != path {
			t.Errorf("%s was asked for %s, not %s", hostname, r.URL.Path, path)
			http.Error(w, "this model is not served there", http.StatusBadRequest)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	certificate, authority := selfSigned(t, hostname)
	front.TLS = &tls.Config{Certificates: []tls.Certificate{certificate}}
	front.StartTLS()
	t.Cleanup(front.Close)

	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodConnect || r.Host != hostname+":443" {
			t.Errorf("a request was meant for %s, not %s", r.Host, hostname)
			http.Error(w, "no such host", http.StatusForbidden)
			return
		}
		if err := tunnel(w, front.Listener.Addr().String()); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(proxy.Close)
	return []string{"HTTPS_PROXY=" + proxy.URL, "SSL_CERT_FILE=" + authority}
}

func tunnel(w http.ResponseWriter, address string) error {
	server, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer server.Close()
	client, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer client.Close()
	go func() { _, _ = io.Copy(client, io.MultiReader(strings.NewReader("HTTP/1.1 200 OK\r\n\r\n"), server)) }()
	_, _ = io.Copy(server, client) // until the client hangs up
	return nil
}

// selfSigned returns a certificate, and the file that makes a client trust it.
func selfSigned(t *testing.T, hostname string) (tls.Certificate, string) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		t.Fatal(err)
	}
	template := &x509.Certificate{DNSNames: []string{hostname}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "authority.pem")
	if err := os.WriteFile(file, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}), 0o600); err != nil {
		t.Fatal(err)
	}
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, file
}
