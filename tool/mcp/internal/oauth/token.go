package oauth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// take keeps a new token. It is refreshed a little early, for the time that a request is under way.
func (r *Record) take(token *oauth2.Token) {
	const margin = 30 * time.Second
	r.AccessToken, r.RefreshToken, r.RefreshAt = token.AccessToken, token.RefreshToken, time.Time{}
	if !token.Expiry.IsZero() {
		r.RefreshAt = token.Expiry.Add(-min(margin, time.Until(token.Expiry)/2))
	}
	if granted, _ := token.Extra("scope").(string); granted != "" {
		r.Scopes = strings.Fields(granted)
	}
	r.Scopes = union(r.Scopes) // the SDK asks for them in any order
}

func (r *Record) canRefresh() bool { return r.RefreshToken != "" || r.ClientCredentials }

func (r *Record) refreshIsDue() bool {
	return r.canRefresh() && !r.RefreshAt.IsZero() && time.Now().After(r.RefreshAt)
}

// refreshes is read-locked by each refresh under way in this process.
var refreshes sync.RWMutex

// AwaitRefreshes returns once the refreshes under way are stored. A process that
// ended sooner would lose the new refresh token, with the old one spent.
func AwaitRefreshes() {
	refreshes.Lock()
	defer refreshes.Unlock()
}

// refresh replaces the access token of a stale record, unless another caller or process has.
// If the login has ended, the record that it returns has no tokens.
func (a Account) refresh(ctx context.Context, stale Record) (Record, error) {
	refreshes.RLock()
	defer refreshes.RUnlock()
	return a.update(ctx, func(r *Record) error {
		if r.AccessToken != stale.AccessToken || !r.RefreshAt.Equal(stale.RefreshAt) || !r.canRefresh() {
			return nil
		}
		// Once asked for, the answer must be kept: the old refresh token may be spent.
		token, err := a.requestToken(context.WithoutCancel(ctx), r)
		refusal, refused := errors.AsType[*oauth2.RetrieveError](err)
		switch {
		case err == nil:
			r.take(token)
		case refused && refusal.ErrorCode == "invalid_grant":
			r.AccessToken, r.RefreshToken, r.ClientCredentials = "", "", false
		default: // the refresh token may work later
			return fmt.Errorf("its login could not be refreshed: %s", explain(err))
		}
		return nil
	})
}

// requestToken gets a token without the user. oauth2.Config's own refresh cannot send the resource, which MCP requires.
func (a Account) requestToken(ctx context.Context, r *Record) (*oauth2.Token, error) {
	request := clientcredentials.Config{
		ClientID: r.ClientID, ClientSecret: a.secretFor(r), TokenURL: r.TokenURL, AuthStyle: r.AuthStyle,
		EndpointParams: url.Values{"resource": {r.Resource}},
	}
	if r.ClientCredentials {
		request.Scopes = r.Scopes
	} else {
		request.EndpointParams.Set("grant_type", "refresh_token")
		request.EndpointParams.Set("refresh_token", r.RefreshToken)
	}
	return request.Token(context.WithValue(ctx, oauth2.HTTPClient, newHTTPClient(nil)))
}

// secretFor prefers the configured secret, which the user may have changed since the login.
func (a Account) secretFor(r *Record) string {
	if a.ClientID == r.ClientID {
		return cmp.Or(a.ClientSecret, r.ClientSecret)
	}
	return r.ClientSecret
}

// explain leaves out the body of a token endpoint's answer, which may be a page or hold tokens.
func explain(err error) string {
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	if !ok {
		return err.Error()
	}
	return strings.TrimSpace("the authorization server answered " + cmp.Or(refusal.ErrorCode, refusal.Response.Status) + " " + refusal.ErrorDescription)
}

// Logout deletes the tokens, and revokes them if the server offers that. It reports whether there were any.
func (a Account) Logout(ctx context.Context) (bool, error) {
	var ended Record
	_, err := a.update(ctx, func(r *Record) error {
		ended, *r = *r, Record{}
		return nil
	})
	if err != nil || ended.AccessToken == "" {
		return false, err
	}
	if ended.RevocationURL != "" {
		if err := a.revoke(ctx, &ended); err != nil {
			return true, fmt.Errorf("the tokens are deleted here, but could not be revoked: %s", err.Error())
		}
	}
	return true, nil
}

// revoke follows RFC 7009, by which a refresh token takes its access tokens with it.
func (a Account) revoke(ctx context.Context, r *Record) error {
	form, secret := url.Values{"token": {cmp.Or(r.RefreshToken, r.AccessToken)}, "client_id": {r.ClientID}}, a.secretFor(r)
	if secret != "" && r.AuthStyle == oauth2.AuthStyleInParams {
		form.Set("client_secret", secret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.RevocationURL, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if secret != "" && !form.Has("client_secret") {
		request.SetBasicAuth(url.QueryEscape(r.ClientID), url.QueryEscape(secret))
	}
	response, err := newHTTPClient(nil).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return errors.New("the authorization server answered " + response.Status)
	}
	return nil
}
