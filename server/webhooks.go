package server

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rssrun/rssrun/host"
	"github.com/rssrun/rssrun/internal/egress"
	"github.com/rssrun/rssrun/journal"
)

const (
	maxURLBytes = 2048
	// minSecretBytes is the least that Standard Webhooks allows.
	minSecretBytes = 24
	// orphanAge is when a subscription is dropped if its run was never stored.
	orphanAge = time.Hour
)

// Webhooks say where a server may report that a run has ended or waits. The zero value allows none.
type Webhooks struct {
	// Hosts are those that may be called, each HOST[:PORT] or *.DOMAIN[:PORT]. A private address must be named itself.
	Hosts []string
	// Owners are by name. One who is not here can have no webhook.
	Owners map[string]Webhook
}

// A Webhook is one owner's part of [Webhooks].
type Webhook struct {
	// Secret signs the owner's messages. It is 24 bytes or more in base64, with or without "whsec_" before them.
	Secret string
	// URL, if set, hears of every run that the owner submits.
	URL string
}

func (w Webhooks) check() error {
	if slices.Contains(w.Hosts, egress.Packages) {
		return fmt.Errorf("the hosts of webhooks cannot include %q; name each host", egress.Packages)
	}
	if err := egress.Check(w.Hosts); err != nil {
		return fmt.Errorf("the hosts of webhooks: %w", err)
	}
	for name, hook := range w.Owners {
		if key, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(hook.Secret, "whsec_")); err != nil || len(key) < minSecretBytes {
			return fmt.Errorf("owner %s: a webhook's secret is %d bytes or more in base64; `openssl rand -base64 32` makes one", name, minSecretBytes)
		}
		if hook.URL != "" {
			if _, err := w.permit(hook.URL); err != nil {
				return fmt.Errorf("owner %s: %w", name, err)
			}
		}
	}
	return nil
}

func (w Webhooks) gate() *egress.Gate { return egress.NewGate(egress.Options{Allowed: w.Hosts}) }

// permit parses a URL that may be called. Its errors name the host at most, since the rest may hold a token.
func (w Webhooks) permit(address string) (*url.URL, error) {
	target, err := url.Parse(address)
	if err == nil && len(address) <= maxURLBytes && !strings.Contains(address, " ") && (target.Scheme == "http" || target.Scheme == "https") && target.Hostname() != "" {
		if err = w.gate().Permit(target); err == nil {
			return target, nil
		}
	}
	if refused, ok := errors.AsType[*egress.Refusal](err); ok {
		return nil, forbiddenHost(refused.Host)
	}
	return nil, invalid("a webhook is an http:// or https:// URL of up to %d bytes", maxURLBytes)
}

// checkWebhook accepts the webhook of a submission, or none.
func (s *Server) checkWebhook(who *owner, address string) error {
	if address == "" {
		return nil
	}
	if _, err := s.options.Webhooks.permit(address); err != nil {
		return err
	}
	if _, ok := s.options.Webhooks.Owners[who.name]; !ok {
		return invalid("you have no secret to sign a webhook with; the server's operator can give you one")
	}
	return nil
}

// A subscription turns a run's events into deliveries. It falls due in the commit that ends or suspends the run.
type subscription struct {
	// Request is the digest of its submission. Another may have won the run's id.
	Request string `json:"request"`
	// URL is the submission's own, if it has one. It is kept out of the journal, and so out of exports.
	URL string `json:"url,omitempty"`
	// After is the last event that has been looked at.
	After int64 `json:"after"`
}

// subscribe comes before the run is stored, so that no crash leaves a run without its webhook.
func (s *Server) subscribe(ctx context.Context, who *owner, id string, body *submission) error {
	if body.Webhook == "" && s.options.Webhooks.Owners[who.name].URL == "" {
		return nil
	}
	request := body.digest()
	item := journal.Item{Owner: who.name, Kind: subscriptionKind, ID: digestOf(id, request), Run: id, Follows: true, Lane: subscriptionKind, Due: s.now().Add(orphanAge)}
	for {
		earlier, err := s.agenda.Item(ctx, item.Owner, item.Kind, item.ID) // of a try that failed, or of one on another server
		if err != nil && !errors.Is(err, journal.ErrNotFound) {
			return err
		}
		if _, err := s.host.Info(ctx, id); !errors.Is(err, journal.ErrNotFound) {
			return err // and if the run is there, its subscription may be due
		}
		item.Version = earlier.Version
		if err := s.putItem(ctx, item, subscription{Request: request, URL: body.Webhook}); !errors.Is(err, journal.ErrChanged) {
			return err
		}
	}
}

// announce adds the deliveries for a run's new events.
func (s *Server) announce(ctx context.Context, item journal.Item) error {
	sub, err := bodyOf[subscription](item)
	if err != nil {
		return err
	}
	settings, err := s.firstSettings(ctx, item.Run)
	if errors.Is(err, journal.ErrNotFound) || errors.Is(err, journal.ErrDamaged) || err == nil && settings.Labels[requestLabel] != sub.Request {
		return s.agenda.RemoveItem(ctx, item)
	} else if err != nil {
		return err
	}
	for event, err := range s.host.Events(ctx, item.Run, sub.After) {
		if err == nil && isNews(event) {
			err = s.addDeliveries(ctx, item, sub.URL, s.messageOf(event, settings))
		}
		if errors.Is(err, journal.ErrDamaged) {
			return s.agenda.RemoveItem(ctx, item)
		} else if err != nil {
			return err
		}
		if sub.After = event.Seq; event.Type.Terminal() {
			return s.agenda.RemoveItem(ctx, item)
		}
	}
	item.Due = time.Time{}
	return s.putItem(ctx, item, sub)
}

// announceNow saves a run's news from the run's removal.
func (s *Server) announceNow(ctx context.Context, run journal.Run) error {
	if s.agenda == nil {
		return nil
	}
	items, err := s.agenda.Items(ctx, run.Owner, subscriptionKind, run.ID)
	for _, item := range items {
		if err := s.announce(ctx, item); err != nil && !errors.Is(err, journal.ErrChanged) {
			return err
		}
	}
	return err
}

// isNews leaves out the suspensions from which a run goes on by itself.
func isNews(event host.Event) bool {
	if event.Type == host.RunSuspended && event.Error != nil {
		return !slices.Contains([]string{host.CodeTimer, host.CodeScheduled, host.CodeShutdown, host.CodeInternal}, event.Error.Code)
	}
	return event.Type.Terminal()
}

// A message is the body of a webhook.
type message struct {
	Type      host.EventType `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Data      struct {
		RunID     string            `json:"run_id"`
		Seq       int64             `json:"seq"`
		Workspace string            `json:"workspace"`
		Labels    map[string]string `json:"labels,omitempty"`
		Error     *host.Error       `json:"error,omitempty"`
		Wait      *host.Wait        `json:"wait,omitempty"`
	} `json:"data"`
}

func (s *Server) messageOf(event host.Event, settings *host.Settings) message {
	news := message{Type: event.Type, Timestamp: event.Time.UTC()}
	news.Data.RunID, news.Data.Seq, news.Data.Error, news.Data.Wait = event.RunID, event.Seq, event.Error, event.Wait
	news.Data.Workspace, news.Data.Labels = s.workspaceName(settings.Workspace), clientLabels(settings.Labels)
	return news
}

// addDeliveries adds one for the submission's URL and one for the owner's, unless they are there already.
func (s *Server) addDeliveries(ctx context.Context, from journal.Item, own string, news message) error {
	body, err := json.Marshal(news)
	if err != nil {
		return err
	}
	for _, address := range slices.Compact([]string{own, s.options.Webhooks.Owners[from.Owner].URL}) {
		target, err := url.Parse(address)
		if address == "" || err != nil {
			continue
		}
		next := delivery{Body: body, deliveryView: deliveryView{Type: news.Type, Seq: news.Data.Seq, Host: target.Host, Status: deliveryPending}}
		if address == own {
			next.URL = own
		}
		// The time tells apart two runs that have had one id.
		next.ID = "msg_" + digestOf(from.Run, fmt.Sprint(next.Seq, news.Timestamp.UnixNano(), address == own))
		item := journal.Item{Owner: from.Owner, Kind: deliveryKind, ID: next.ID, Run: from.Run, Lane: digestOf(address), Due: s.now()}
		if err := s.putItem(ctx, item, next); err != nil && !errors.Is(err, journal.ErrChanged) {
			return err
		}
	}
	return nil
}

func digestOf(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}
