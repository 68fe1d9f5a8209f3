package fetch

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/rssrun/rssrun/host/api"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/tool"
)

// minSecretBytes keeps a value such as "1" from being redacted all over a response.
const minSecretBytes = 4

// CheckCredentials reports a credential that cannot mean anything.
func CheckCredentials(credentials []api.Credential) error {
	for i, credential := range credentials {
		if err := egress.Check([]string{credential.Host}); err != nil {
			return fmt.Errorf("credential %d: %w", i+1, err)
		}
		if credential.Host == egress.Packages || credential.Headers == nil {
			return fmt.Errorf("credential %d needs one host, and headers for it", i+1)
		}
	}
	return nil
}

// origin is what must be equal for two URLs to lead to one server.
func origin(target *url.URL) string { return target.Scheme + "://" + address(target) }

func address(target *url.URL) string {
	port := cmp.Or(target.Port(), map[string]string{"http": "80", "https": "443"}[target.Scheme])
	return net.JoinHostPort(strings.ToLower(target.Hostname()), port)
}

// credentialFor returns the first credential that covers a URL's host, or nil. A stub gets none.
func (c *Client) credentialFor(target *url.URL) *api.Credential {
	for i, credential := range c.Credentials {
		if c.Stub == nil && egress.Covers([]string{credential.Host}, address(target)) {
			return &c.Credentials[i]
		}
	}
	return nil
}

// checkEncrypted refuses a URL whose credential others on the network could read.
func (c *Client) checkEncrypted(target *url.URL) error {
	ip, _ := netip.ParseAddr(target.Hostname())
	if credential := c.credentialFor(target); credential != nil && target.Scheme != "https" && !ip.IsLoopback() && target.Hostname() != "localhost" {
		return tool.Errorf(tool.PermissionDenied, "the user's credential for %s is never sent in clear text, so nothing was sent: use https://", credential.Host)
	}
	return nil
}

func (c *Client) credentialHeaders(ctx context.Context, target *url.URL) (http.Header, error) {
	credential := c.credentialFor(target)
	if credential == nil {
		return nil, nil
	}
	var header http.Header
	given, err := credential.Headers(ctx)
	if err == nil {
		header, err = checkHeaders(given, maxHeadBytes)
	}
	if err != nil {
		return nil, tool.Errorf(tool.Failed, "nothing was sent, because of the user's credential for %s: %v", credential.Host, err)
	}
	return header, nil
}

// echoHider replaces what a server may repeat of a credential. The run's redactor
// would pass over a short or plain value, and knows no token that was made just now.
func echoHider(credential http.Header, marker string) *strings.Replacer {
	var forms []string
	for _, values := range credential {
		for _, secret := range secretsIn(strings.Join(values, ", ")) {
			if len(secret) >= minSecretBytes {
				forms = append(forms, spellings(secret)...)
			}
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var pairs []string
	for _, form := range slices.Compact(forms) {
		pairs = append(pairs, form, marker)
	}
	return strings.NewReplacer(pairs...)
}

// secretsIn returns a header's value, and the parts that a server would take out of it.
func secretsIn(value string) []string {
	value = strings.TrimSpace(value)
	scheme, token, _ := strings.Cut(value, " ")
	secrets := []string{value, strings.TrimSpace(token)}
	if login, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "basic") {
		user, password, _ := strings.Cut(string(login), ":")
		secrets = append(secrets, string(login), cmp.Or(password, user))
		if len(user) > len(password) { // a key often stands for the user, with a filler for the password
			secrets = append(secrets, user)
		}
	}
	for _, pair := range strings.FieldsFunc(value, func(r rune) bool { return r == ';' || r == ',' }) {
		if _, inner, found := strings.Cut(pair, "="); found {
			secrets = append(secrets, strings.Trim(inner, `" `))
		}
	}
	return secrets
}

func spellings(secret string) []string {
	quoted, _ := json.Marshal(secret) // a string cannot fail
	inJSON := string(quoted[1 : len(quoted)-1])
	return []string{
		secret, inJSON, strings.ReplaceAll(inJSON, "/", `\/`), strings.ReplaceAll(inJSON, "=", `\u003d`), strings.ReplaceAll(inJSON, "+", `\u002B`),
		url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret),
		base64.RawStdEncoding.EncodeToString([]byte(secret)), base64.RawURLEncoding.EncodeToString([]byte(secret)),
	}
}
