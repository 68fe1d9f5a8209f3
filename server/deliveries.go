package server

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/journal"
)

const deliveryPending, deliveryDone, deliveryFailed = "pending", "delivered", "failed"

// sendTimeout is well within claimTerm.
const sendTimeout = 15 * time.Second

// retryDelays follow each attempt but the last. They add up to more than a day.
var retryDelays = [...]time.Duration{
	2 * time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 30 * time.Minute, 2 * time.Hour, 5 * time.Hour, 10 * time.Hour, 10 * time.Hour,
}

// A deliveryView is a delivery as clients see it.
type deliveryView struct {
	ID            string         `json:"id"`
	Type          host.EventType `json:"type"`
	Seq           int64          `json:"seq"`
	Host          string         `json:"host"`
	Status        string         `json:"status"`
	Attempts      int            `json:"attempts"`
	LastAttemptAt time.Time      `json:"last_attempt_at,omitzero"`
	NextAttemptAt time.Time      `json:"next_attempt_at,omitzero"`
	HTTPStatus    int            `json:"http_status,omitempty"`
	Error         string         `json:"error,omitempty"`
}

// A delivery is one message for one receiver.
type delivery struct {
	deliveryView
	// URL is empty for the owner's, which is looked up for each attempt, so that the operator can mend it.
	URL  string          `json:"url,omitempty"`
	Body json.RawMessage `json:"body,omitempty"`
}

func forbiddenHost(name string) error {
	return refuse(http.StatusForbidden, "webhooks may not go to %.300s; the server's operator can add it to webhook_hosts", name)
}

// attempt sends a delivery once, and stores how it went.
func (s *Server) attempt(ctx context.Context, item journal.Item) error {
	d, err := bodyOf[delivery](item)
	if err != nil {
		return err
	}
	status, failure := s.send(ctx, s.options.Webhooks.Owners[item.Owner], &d)
	interrupted := failure != nil && ctx.Err() != nil
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if item.Due = s.now(); interrupted { // by a shutdown, which is not the receiver's fault
		return s.putItem(ctx, item, d)
	}
	if item.Due = d.record(s.now().UTC(), status, failure); d.Status == deliveryFailed {
		s.options.Logger.Warn("gave up on a webhook", "run", item.Run, "owner", item.Owner, "host", d.Host, "error", d.Error)
	}
	if _, err := s.host.Info(ctx, item.Run); item.Due.IsZero() && errors.Is(err, journal.ErrNotFound) {
		return s.agenda.RemoveItem(ctx, item)
	}
	return s.putItem(ctx, item, d)
}

// record notes an attempt, and returns when to make the next, or zero.
func (d *delivery) record(now time.Time, status int, failure error) time.Time {
	d.Attempts++
	d.LastAttemptAt, d.HTTPStatus = now, status
	if failure == nil {
		d.Status, d.Error = deliveryDone, ""
	} else if d.Error = failure.Error(); status == http.StatusGone || d.Attempts > len(retryDelays) {
		d.Status = deliveryFailed
	} else {
		delay := retryDelays[d.Attempts-1]
		return now.Add(delay + rand.N(delay/10))
	}
	d.URL, d.Body = "", nil
	return time.Time{}
}

// send returns the receiver's status, if it answered. Its error is fit for clients and logs.
func (s *Server) send(ctx context.Context, hook Webhook, d *delivery) (status int, err error) {
	address := cmp.Or(d.URL, hook.URL)
	if address == "" || hook.Secret == "" {
		return 0, errors.New("the server's config no longer has this webhook, or its secret")
	}
	target, err := s.options.Webhooks.permit(address)
	if err != nil {
		return 0, err
	}
	d.Host = target.Host
	ctx, cancel := context.WithTimeout(ctx, s.sendTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(d.Body))
	if err != nil {
		return 0, explainSend(ctx, err)
	}
	if password, _ := target.User.Password(); target.User != nil {
		request.SetBasicAuth(target.User.Username(), password)
	}
	if err := sign(request.Header, hook.Secret, d); err != nil {
		return 0, err
	}
	gate := s.options.Webhooks.gate()
	defer gate.CloseIdleConnections()
	response, err := gate.RoundTrip(request) // which follows no redirect
	if err != nil {
		return 0, explainSend(ctx, err)
	}
	defer response.Body.Close()
	if status = response.StatusCode; status/100 != 2 {
		return status, fmt.Errorf("the receiver answered %d", status)
	}
	return status, nil
}

func sign(header http.Header, secret string, d *delivery) error {
	signer, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(d.ID, now, d.Body)
	header.Set("Content-Type", "application/json")
	header.Set("User-Agent", "rssrun")
	header.Set(standardwebhooks.HeaderWebhookID, d.ID)
	header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return err
}

// explainSend uses none of an error's words, which can hold the URL, what the receiver sent, or the addresses of the server's network.
func explainSend(ctx context.Context, err error) error {
	_, refused := errors.AsType[*egress.Refusal](err)
	_, unknown := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case refused:
		return errors.New("the host has a private address that is not in webhook_hosts")
	case unknown:
		return errors.New("the host's name cannot be resolved")
	case untrusted:
		return errors.New("the receiver's certificate is not trusted")
	case ctx.Err() != nil:
		return fmt.Errorf("the receiver did not answer in %s", sendTimeout)
	}
	return errors.New("the connection was refused or broken, or the answer was not HTTP")
}

func (s *Server) listDeliveries(w http.ResponseWriter, r *http.Request, _ *owner, info host.Info) (err error) {
	var items []journal.Item
	if s.agenda != nil {
		if items, err = s.agenda.Items(r.Context(), info.Owner, deliveryKind, info.ID); err != nil {
			return err
		}
	}
	views := make([]deliveryView, len(items))
	for i, item := range items {
		if views[i], err = bodyOf[deliveryView](item); err != nil {
			return err
		}
		views[i].NextAttemptAt = item.Due
	}
	slices.SortFunc(views, func(a, b deliveryView) int { return cmp.Or(cmp.Compare(a.Seq, b.Seq), cmp.Compare(a.ID, b.ID)) })
	return writeJSON(w, http.StatusOK, map[string]any{"deliveries": views})
}
