package journal

import (
	"context"
	"errors"
	"time"
)

// ErrChanged says that an [Item] is no longer as its caller read it.
var ErrChanged = errors.New("another process has changed the item")

// An Item is work that a service keeps for later, such as a webhook to deliver. Its Owner, Kind and ID name it.
type Item struct {
	Owner, Kind, ID string
	// Run, if set, is the run that it is about, which need not exist. Removing the run removes the item, unless that is due at some time.
	Run string
	// Follows makes it due at once, with a new Version, in each commit that ends or suspends Run.
	Follows bool
	// Lane groups the items of an owner that may hold each other up.
	Lane string
	// Due is when it needs attention. Zero is never.
	Due  time.Time
	Body []byte
	// Version differs after each change. It is zero for an item that is not stored.
	Version int64
}

// An Agenda is a [Store] that keeps items. It is optional, but a server's webhooks and schedules need one.
type Agenda interface {
	// PutItem stores an item and returns its new Version. It fails with ErrChanged unless
	// the stored one has item.Version, or there is none and that is zero. Run and Follows never change.
	PutItem(ctx context.Context, item Item) (version int64, err error)
	// RemoveItem deletes an item, if it is there with item.Version.
	RemoveItem(ctx context.Context, item Item) error
	// Item returns one, or fails with ErrNotFound.
	Item(ctx context.Context, owner, kind, id string) (Item, error)
	// Items returns those of an owner and a kind whose Run is run, in no set order.
	Items(ctx context.Context, owner, kind, run string) ([]Item, error)
	// DueItems returns the items that are due by now, earliest first, and up to perLane of each lane.
	DueItems(ctx context.Context, now time.Time, perLane int) ([]Item, error)
}
