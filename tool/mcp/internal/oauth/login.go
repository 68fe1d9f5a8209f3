package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
	"golang.org/x/oauth2"
)

// ErrNotOffered reports a server that neither asks for a login nor says how to make one.
var ErrNotOffered = errors.New("it asks for no login, and offers none")

// Login has the user authorize rssrun in a browser, unless the client logs in as itself, and stores the tokens. challenge is
// what the server answered to a request without one, or nil if it did not refuse that.
// A login that fails leaves the earlier one as it was.
func (a Account) Login(ctx context.Context, challenge *Challenge, browser Browser) error {
	server, err := url.Parse(a.URL)
	if err != nil || !isSecure(server) {
		return errors.New("its url must start with https://, or its tokens would cross the network in the clear")
	}
	asked := challenge != nil
	if !asked {
		challenge = &Challenge{}
	}
	client := newHTTPClient(discoveryTransport(ctx, server))
	target, err := findResource(ctx, client, server, *challenge)
	if err != nil {
		return err
	}
	if !asked && target.metadataURL == "" {
		if metadata, _ := auth.GetAuthServerMetadata(ctx, target.issuer, client); metadata == nil {
			return ErrNotOffered
		}
	}
	var record Record
	if a.ClientCredentials {
		record, err = a.authorizeClient(ctx, client, target, challenge.Scopes)
	} else {
		record, err = a.authorize(ctx, client, target, challenge.Scopes, browser)
	}
	if err != nil {
		return err
	}
	record.RevocationURL = revocationURL(ctx, client, target.issuer)
	_, err = a.update(context.WithoutCancel(ctx), func(r *Record) error {
		*r = record
		return nil
	})
	return err
}

// authorize runs the SDK's flow: registration, the browser, and the exchange of the code.
func (a Account) authorize(ctx context.Context, client *http.Client, target resource, scopes []string, browser Browser) (Record, error) {
	callback, err := listen(ctx, a.RedirectURL)
	if err != nil {
		return Record{}, err
	}
	defer callback.close()

	record, opened := Record{Resource: target.url.String()}, false
	config := a.registration(callback.url)
	config.Client, config.RequestRefreshToken, config.AcceptUnadvertisedIss = client, true, true
	config.ScopeFilter = a.chooseScopes
	config.AuthorizationCodeFetcher = func(ctx context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
		opened = true
		return callback.await(ctx, args.URL, browser)
	}
	config.NewTokenSource = func(_ context.Context, used *oauth2.Config, token *oauth2.Token) (oauth2.TokenSource, error) {
		record.ClientID, record.ClientSecret, record.Scopes = used.ClientID, used.ClientSecret, used.Scopes
		record.TokenURL, record.AuthStyle = used.Endpoint.TokenURL, used.Endpoint.AuthStyle
		if used.ClientSecret == "" { // guessing would send each failed refresh twice
			record.AuthStyle = oauth2.AuthStyleInParams
		}
		record.take(token)
		return oauth2.StaticTokenSource(token), nil
	}
	handler, err := auth.NewAuthorizationCodeHandler(config)
	if err != nil {
		return Record{}, err
	}
	header := `Bearer realm="mcp"`
	for name, value := range map[string]string{"resource_metadata": target.metadataURL, "scope": strings.Join(scopes, " ")} {
		if value != "" {
			header += fmt.Sprintf(", %s=%q", name, value)
		}
	}
	refusal := &http.Response{StatusCode: http.StatusUnauthorized, Header: http.Header{"Www-Authenticate": {header}}, Body: http.NoBody}
	switch err := handler.Authorize(ctx, &http.Request{URL: target.url}, refusal); {
	case err == nil:
		return record, nil
	case !opened && strings.Contains(err.Error(), "regist"): // the SDK's errors have no types
		return Record{}, fmt.Errorf("rssrun could not register itself there. Register a client with the service and set oauth.client_id, or put a token in headers. The cause: %s", err.Error())
	default:
		return Record{}, errors.New(explain(err))
	}
}

// authorizeClient gets a token for the client itself. The SDK's handler for this sends no resource.
func (a Account) authorizeClient(ctx context.Context, client *http.Client, target resource, scopes []string) (Record, error) {
	metadata, err := auth.GetAuthServerMetadata(ctx, target.issuer, client)
	if err != nil || metadata == nil {
		return Record{}, cmp.Or(err, errors.New("its authorization server has no metadata"))
	}
	if len(scopes) == 0 {
		scopes = target.scopes
	}
	record := Record{
		ClientCredentials: true, ClientID: a.ClientID, ClientSecret: a.ClientSecret,
		Resource: target.url.String(), TokenURL: metadata.TokenEndpoint, Scopes: a.chooseScopes(scopes),
	}
	token, err := a.requestToken(ctx, &record)
	if err != nil {
		return Record{}, errors.New(explain(err))
	}
	record.take(token)
	return record, nil
}

// chooseScopes adds those of the earlier login, and those that it lacked, unless the user has chosen.
func (a Account) chooseScopes(discovered []string) []string {
	if len(a.Scopes) > 0 {
		return a.Scopes
	}
	earlier, _ := a.Load() // storing the login reports this
	return union(discovered, earlier.Scopes, earlier.NeededScopes)
}

// registration says who rssrun is: the user's own client if there is one, or else one that it registers.
func (a Account) registration(redirectURL string) *auth.AuthorizationCodeHandlerConfig {
	config := &auth.AuthorizationCodeHandlerConfig{RedirectURL: redirectURL}
	if a.ClientID != "" {
		config.PreregisteredClient = &oauthex.ClientCredentials{ClientID: a.ClientID}
		if a.ClientSecret != "" {
			config.PreregisteredClient.ClientSecretAuth = &oauthex.ClientSecretAuth{ClientSecret: a.ClientSecret}
		}
		return config
	}
	if a.ClientMetadataURL != "" {
		config.ClientIDMetadataDocumentConfig = &auth.ClientIDMetadataDocumentConfig{URL: a.ClientMetadataURL}
	}
	config.DynamicClientRegistrationConfig = &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{
		ClientName: "rssrun", RedirectURIs: []string{redirectURL}, TokenEndpointAuthMethod: "none",
		GrantTypes: []string{"authorization_code", "refresh_token"}, ResponseTypes: []string{"code"},
	}}
	return config
}

// revocationURL is empty if the issuer offers no safe one.
func revocationURL(ctx context.Context, client *http.Client, issuer string) string {
	if metadata, _ := auth.GetAuthServerMetadata(ctx, issuer, client); metadata != nil {
		if address, err := url.Parse(metadata.RevocationEndpoint); err == nil && isSecure(address) {
			return metadata.RevocationEndpoint
		}
	}
	return ""
}
